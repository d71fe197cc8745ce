// Follows doctor's next steps for installs. Those that need Pi's package commands are in ../install.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { binaryIn, NPM_INSTALL } from "../../cli/support/sandbox.mjs";
import { createMachine } from "./machine.mjs";
import { createUser, userOf } from "./user.mjs";

const addonIn = (host) => join(host, "pi-telegram-native");

const runCommand = ({ machine, host }, command) =>
  spawnSync(process.execPath, [fromRoot("dist", "cli.cjs"), command, host], { env: machine.env });

/** Kills a command at each of its changes in turn, until one kill leaves the install half done. */
function interrupt({ machine, host }, command, isHalfDone) {
  const preload = ["--require", fromRoot("__test__", "cli", "support", "interrupt.cjs")];
  for (let step = 1; !isHalfDone(); step++) {
    const env = { ...machine.env, INTERRUPT: `SIGKILL ${step}` };
    spawnSync(process.execPath, [...preload, fromRoot("dist", "cli.cjs"), command, host], { env });
  }
}

function undoByUpdate({ host }) {
  fs.rmSync(addonIn(host), { recursive: true });
  for (const name of ["locks", "threads"]) {
    fs.renameSync(join(host, "lib", `${name}.unswapped.ts`), join(host, "lib", `${name}.ts`));
  }
}

function interruptSecondSwap(user) {
  undoByUpdate(user);
  const isWorkFolder = (name) => name.startsWith(".pi-telegram-native.");
  interrupt(user, "swap", () => fs.readdirSync(user.host).some(isWorkFolder));
}

function moveFromAnotherPlatform({ host }) {
  const manifest = join(addonIn(host), "swap.json");
  const foreign = "pi-telegram-native.sunos-x64.node";
  fs.renameSync(binaryIn(addonIn(host)), join(addonIn(host), foreign));
  const text = fs.readFileSync(manifest, "utf8");
  fs.writeFileSync(manifest, text.replace(/pi-telegram-native\.[\w-]+\.node/, foreign));
}

function linkLib({ host }) {
  fs.renameSync(join(host, "lib"), join(host, "real-lib"));
  fs.symlinkSync(join(host, "real-lib"), join(host, "lib"), "junction");
}

async function startOnOriginal(user) {
  const pi = await user.start("alpha", "");
  expect((await pi.probe()).addon).toBeUndefined();
  return pi;
}

/** `advice` is what the user last read, which has to ask for the reload. */
async function expectAddonAfterReload(user, pi, advice) {
  expect(advice).toContain("Type /reload");
  await pi.command("/reload-now");
  expect((await pi.probe()).addon).toContain(user.host);
  await user.expectNothingLost();
}

test.for([
  ["install-reverted", undoByUpdate],
  ["install-damaged", ({ host }) => fs.rmSync(binaryIn(addonIn(host)))],
  ["install-interrupted", interruptSecondSwap],
  ["install-unloadable", moveFromAnotherPlatform],
])("%s is swapped again, and /reload takes the addon up", async ([kind, spoil]) => {
  const user = await createUser();
  spoil(user);
  const pi = await startOnOriginal(user);
  await expectAddonAfterReload(user, pi, user.paste(await user.find(kind)));
});

test("the cause of a failed swap is removed", async () => {
  const user = await createUser({ isSwapped: false, hostFolder: join("agent", NPM_INSTALL) });
  fs.writeFileSync(addonIn(user.host), "in the way");
  runCommand(user, "swap");
  const pi = await startOnOriginal(user);
  const problem = await user.find("install-unswapped");
  fs.rmSync(/failed: (.*) was not made by a swap/.exec(problem.message)[1]);
  await expectAddonAfterReload(user, pi, user.paste(problem));
});

test("a swap that is refused for a linked lib/ works once that is a real folder", async () => {
  const user = await createUser({ isSwapped: false });
  linkLib(user);
  const pi = await startOnOriginal(user);
  expect((await user.find("install-refused", user.host)).nextStep).toContain("swap once that is done");
  fs.unlinkSync(join(user.host, "lib"));
  fs.renameSync(join(user.host, "real-lib"), join(user.host, "lib"));
  await expectAddonAfterReload(user, pi, user.machine.run("swap", user.host));
});

test("a volume is mounted again without noexec", async ({ skip }) => {
  const machine = await createMachine();
  const volume = join(machine.scratch, "volume");
  fs.mkdirSync(volume);
  const mount = (...words) => spawnSync("mount", [...words, volume]).status === 0;
  skip(process.platform !== "linux" || !mount("-t", "tmpfs", "tmpfs"), "Mounting needs root on Linux");
  onTestFinished(() => spawnSync("umount", ["--lazy", volume]));
  const user = userOf(machine, { host: machine.installHost(join("volume", "host")) });
  machine.run("swap", user.host);
  expect(mount("-o", "remount,noexec")).toBe(true);
  const pi = await startOnOriginal(user);
  const { nextStep } = await user.find("install-unloadable");
  expect(mount("-o", "remount,exec")).toBe(true);
  await expectAddonAfterReload(user, pi, nextStep);
});

test("a checkout gets its deleted module back from git", async () => {
  const user = await createUser();
  const pi = await user.start("alpha");
  fs.rmSync(join(user.host, "lib", "locks.unswapped.ts"));
  const problem = await user.find("install-broken");
  execFileSync("git", ["restore", /own (\S+) back/.exec(problem.nextStep)[1]], { cwd: user.host });
  await expectAddonAfterReload(user, pi, user.paste(problem));
});

test("the user is given the right to read the install", async () => {
  const user = await createUser({ isOrdinary: true });
  fs.chmodSync(join(user.host, "lib"), 0);
  const { path } = await user.find("install-unreadable");
  execFileSync("chmod", ["-R", "u+rwX", path]);
  expect((await (await user.start("alpha")).probe()).addon).toContain(user.host);
  await user.expectNothingLost();
});

function moveIntoSharedStore({ machine, host }) {
  const stored = join(machine.scratch, "store/v10/links/host/node_modules/@llblab/pi-telegram");
  fs.mkdirSync(dirname(stored), { recursive: true });
  fs.renameSync(host, stored);
  fs.symlinkSync(stored, host, "junction");
}

function changeBehaviour(user) {
  undoByUpdate(user);
  const path = join(user.host, "lib", "locks.ts");
  fs.writeFileSync(
    path,
    fs.readFileSync(path, "utf8").replace(/heartbeatMs >(?=\s+options)/, "heartbeatMs >="),
  );
}

test.for([
  ["install-interrupted", (user) => interrupt(user, "restore", () => !fs.existsSync(addonIn(user.host)))],
  ["install-unloadable", linkLib],
  ["install-shared", moveIntoSharedStore],
  ["install-refused", changeBehaviour],
])("%s is restored, and Pi goes on with the original", async ([kind, spoil]) => {
  const user = await createUser();
  spoil(user);
  const pi = await user.start("alpha", "");
  const problem = await user.find(kind, user.host);
  expect(problem.nextStep).toContain(" restore ");
  user.paste(problem);
  expect(fs.existsSync(addonIn(user.host))).toBe(false);
  expect(user.problems(user.host)).toEqual([]);
  await pi.command("/reload-now");
  await user.expectNothingLost();
});

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeTree } from "./support/host.mjs";
import { binaryIn, createSandbox, snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

const doctor = (box, ...flags) => JSON.parse(box.run(["doctor", "--json", ...flags]).stdout);

function swapped() {
  const box = createUnjudgedSandbox();
  const root = box.install();
  expect(box.run(["swap"]).status).toBe(0);
  return { box, root, addon: join(root, "pi-telegram-native") };
}

/** Pastes the command at the end of a next step into a shell. */
function follow(box, { nextStep }) {
  const script = `process.exitCode = require("node:child_process").spawnSync(process.env.STEP, { shell: true }).status`;
  expect(box.node(["-e", script], { env: { STEP: /run: (node .*)/i.exec(nextStep)[1] } }).status).toBe(0);
}

/** The addon as a swap on another platform leaves it: intact, with a binary that this one does not use. */
function moveFromAnotherPlatform({ addon }) {
  const manifest = join(addon, "swap.json");
  const foreign = "pi-telegram-native.sunos-x64.node";
  fs.renameSync(binaryIn(addon), join(addon, foreign));
  fs.writeFileSync(
    manifest,
    fs.readFileSync(manifest, "utf8").replace(/pi-telegram-native\.[\w-]+\.node/, foreign),
  );
}

test.for([
  ["reverted", ({ box }) => box.install("0.51.1")],
  ["damaged", ({ addon }) => fs.truncateSync(binaryIn(addon), 20_000)],
  ["unloadable", moveFromAnotherPlatform],
])("an install that is %s is found, and mended by its next step and by --fix", ([kind, harm]) => {
  const swap = swapped();
  const { box, root } = swap;
  harm(swap);
  const before = snapshot(box.home);
  const { problems } = doctor(box);
  expect(problems).toMatchObject([{ kind: `install-${kind}`, path: root, fixable: true }]);
  expect(snapshot(box.home)).toEqual(before);
  follow(box, problems[0]);
  expect(box.load(root).answers).toBe("addon addon");

  harm(swap);
  const repairs = [{ repaired: true, message: expect.stringContaining("/reload") }];
  expect(doctor(box, "--fix")).toMatchObject({ repairs, problems: [] });
});

test("a host that would be refused is found without a swap, and restore accepts it as it is", () => {
  const box = createSandbox();
  writeTree(box.install(), { "lib/locks.ts": "export const nothingKnown = 1;\n" });
  const { problems, repairs } = doctor(box, "--fix");
  expect({ problems, repairs }).toMatchObject({
    problems: [{ kind: "install-refused", fixable: false }],
    repairs: [],
  });
  follow(box, problems[0]);
  expect(doctor(box).problems).toEqual([]);
});

test("an install that nobody swapped is no problem, and --fix leaves it alone", () => {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const before = snapshot(box.home);
  const checked = expect.arrayContaining([`pi-telegram 0.51.0 in ${root}: original`]);
  expect(doctor(box, "--fix")).toEqual({ checked, repairs: [], problems: [] });
  expect(snapshot(box.home)).toEqual(before);
});

test("--fix finishes a restore that was cut off, and does not swap again", () => {
  const { box, root } = swapped();
  for (let step = 1; fs.existsSync(join(root, "pi-telegram-native")); step++) {
    box.run(["restore"], { env: { INTERRUPT: `SIGKILL ${step}` } });
  }
  expect(doctor(box).problems).toMatchObject([{ kind: "install-interrupted" }]);
  expect(doctor(box, "--fix").problems).toEqual([]);
  expect(box.status().installs[0].condition).toBe("original");
});

test("a linked lib/ is found, --fix puts the originals back, and a swap is refused", () => {
  const { box, root } = swapped();
  const elsewhere = join(box.home, "elsewhere");
  fs.renameSync(join(root, "lib"), elsewhere);
  fs.symlinkSync(elsewhere, join(root, "lib"), "junction");
  expect(doctor(box).problems).toMatchObject([
    { kind: "install-unloadable", message: expect.stringContaining("is a link") },
  ]);
  expect(doctor(box, "--fix").problems).toEqual([]);
  expect(box.run(["swap"])).toMatchObject({ status: 1, stderr: expect.stringContaining("is a link") });
  expect(fs.readdirSync(elsewhere)).toEqual(["locks.ts", "paths.ts"]);
});

test("a volume that has become noexec is found, and --fix does not claim to mend it", ({ skip }) => {
  const box = createUnjudgedSandbox();
  const mount = (...args) => spawnSync("mount", [...args, box.agent]).status === 0;
  skip(process.platform !== "linux" || !mount("-t", "tmpfs", "tmpfs"), "Mounting needs root on Linux");
  onTestFinished(() => spawnSync("umount", [box.agent]));
  box.install();
  box.run(["swap"]);
  expect(mount("-o", "remount,noexec")).toBe(true);

  const problems = [
    { kind: "install-unloadable", fixable: false, nextStep: expect.stringContaining("noexec") },
  ];
  expect(doctor(box, "--fix")).toMatchObject({ repairs: [], problems });
  expect(mount("-o", "remount,exec")).toBe(true);
  expect(doctor(box).problems).toEqual([]);
});

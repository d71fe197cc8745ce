// Follows doctor's next steps for the version-2 state, in Pi 1.x with the newest generation's locks module.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { copyHost } from "../../../scripts/host/checkout.mjs";
import { thread, threadFile } from "../../cli/support/stored.mjs";
import { TREES } from "../generations/tree.mjs";
import { PIS } from "../install/support.mjs";
import { createMachine } from "./machine.mjs";
import { eventually } from "./pi-process.mjs";
import { doctorOn, RECONNECT } from "./user.mjs";

const tree = TREES.find(({ generation }) => generation === "0.59.3");
const TOPICS = threadFile(thread("A", 41, "Alder"));
// The tree lacks the host's own binary, so the kernel lease is one that is always granted.
const KERNEL_LEASE = `
loadTelegramFileTransactionKernelBackend = () => ({ tryAcquire: () => ({}), release: () => true });`;

async function ask(pi, command) {
  const since = pi.notices.length;
  await pi.command(command);
  return JSON.parse(pi.notices[since] ?? "null");
}

async function createUser({ isSwapped = true, isPastCutover = false } = {}) {
  const machine = await createMachine();
  const host = copyHost(join(machine.scratch, "host"), tree.path);
  const [extension, locks] = ["extension.js", "lib/locks.js"].map((name) => join(host, "dist", name));
  fs.copyFileSync(new URL("state-extension.mjs", import.meta.url), extension);
  fs.appendFileSync(locks, KERNEL_LEASE);
  if (isSwapped) machine.run("swap", host);
  const doctor = doctorOn(machine);
  const state = join(machine.agent, "tmp", "pi-telegram", "state.json");

  const user = {
    ...doctor,
    state,
    cutoverFolder: join(machine.agent, "telegram-kernel-cutover"),
    barrier: join(state, "..", "runtime", "state.json.transaction"),

    runCutover() {
      const script = "require(process.argv[1]).prepareTelegramRuntimeStateColdCutover(process.argv[2])";
      return (
        spawnSync(process.execPath, ["-e", script, locks, machine.agent], { env: machine.env }).status === 0
      );
    },

    async start() {
      user.pi = machine.start("alpha", extension, { cli: PIS["1.x"]() });
      await user.pi.command("/telegram-connect");
    },

    /** Harms the state file, waits for the leader to stop, and returns the problem. */
    async suffer(kind, harm) {
      harm(fs.readFileSync(state, "utf8"));
      await eventually(async () => expect(await ask(user.pi, "/polling")).toBe(false));
      return doctor.find(kind);
    },

    async reconnect({ nextStep }) {
      expect(nextStep).toContain(RECONNECT);
      await user.pi.command("/telegram-connect");
    },

    async expectToLeadWith(topics) {
      expect(await ask(user.pi, '/store {"answered":true}')).toEqual({ ...topics, answered: true });
      expect(doctor.problems()).toEqual([]);
    },
  };
  if (isPastCutover) expect(user.runCutover()).toBe(true);
  await user.start();
  expect(await ask(user.pi, `/store ${JSON.stringify(TOPICS)}`)).toEqual(TOPICS);
  return user;
}

describe.runIf(tree && process.env.PI_1_DIR)("the version-2 state", () => {
  test.for([
    { outcome: "replaced by its copy", isSwapped: true },
    { outcome: "set aside", isSwapped: false },
  ])("is damaged, and $outcome", async ({ isSwapped }) => {
    const user = await createUser({ isSwapped });
    const problem = await user.suffer("damaged-state", (good) =>
      fs.writeFileSync(user.state, good.slice(0, 40)),
    );
    expect(problem.nextStep.includes("forget its topics")).toBe(!isSwapped);
    user.paste(problem);
    await user.reconnect(problem);
    await user.expectToLeadWith(isSwapped ? TOPICS : {});
  });

  describe.for([
    { kind: "malformed-state", spoil: (good) => good.replace('"workspace"', '"misspelt"') },
    { kind: "damaged-state", spoil: (good) => good.slice(0, 40), isPastCutover: true },
  ])("as a $kind that --fix leaves alone", ({ kind, spoil, isPastCutover }) => {
    test.for(["corrected", "copied over", "started afresh"])("is %s", async (choice) => {
      const user = await createUser({ isPastCutover });
      const good = fs.readFileSync(user.state, "utf8");
      const problem = await user.suffer(kind, () => fs.writeFileSync(user.state, spoil(good)));
      expect(problem.nextStep).toMatch(/^Correct the file, or copy that over it.*afresh.*forget its topics/);
      if (choice === "corrected") fs.writeFileSync(problem.path, good);
      if (choice === "copied over") fs.copyFileSync(/kept in (.*)/.exec(problem.message)[1], problem.path);
      await user.reconnect(problem);
      await user.expectToLeadWith(choice === "started afresh" ? {} : TOPICS);
    });
  });

  test("has a lease in the wrong shape and no copy, and is corrected", async () => {
    const user = await createUser({ isSwapped: false });
    const good = fs.readFileSync(user.state, "utf8");
    const spoiled = good.replace(/"pid": ?(\d+)/, '"pid": "$1"');
    const problem = await user.suffer("malformed-state", () => fs.writeFileSync(user.state, spoiled));
    expect(problem.nextStep).toMatch(/^Correct the file\./);
    fs.writeFileSync(problem.path, good);
    await user.reconnect(problem);
    await user.expectToLeadWith(TOPICS);
  });

  test("is made private again", async () => {
    const user = await createUser();
    const problem = await user.suffer("not-private", () => fs.chmodSync(user.state, 0o644));
    fs.chmodSync(problem.path, 0o600);
    await user.reconnect(problem);
    await user.expectToLeadWith(TOPICS);
  });

  test("is ruined by a power cut after a cutover, and /telegram-connect writes it back", async () => {
    const user = await createUser({ isPastCutover: true });
    await user.pi.kill();
    fs.writeFileSync(user.state, Buffer.alloc(fs.statSync(user.state).size));
    fs.utimesSync(user.state, 1000, 1000);
    expect((await user.find("power-cut")).nextStep).toMatch(/^Run \/telegram-connect/);
    await user.start();
    expect(user.problems()).toEqual([]);
    await user.expectToLeadWith(TOPICS);
  });

  // Whether the owner is refused a topic, and then gets one, is up to the thread store that the tree lacks.
  test("has a request for a topic that was cut off, which is removed by hand", async () => {
    const user = await createUser();
    const request = { id: "cut", owner: "leader", instanceId: "1:1", startedAtMs: 1, leaderEpoch: "past" };
    await ask(user.pi, `/store ${JSON.stringify({ pendingProvisions: [request] })}`);
    const { path, nextStep } = await user.find("cut-off-provision");
    await user.pi.command("/telegram-connect");
    const [, id, list] = /remove the entry (\S+) from (\w+)/.exec(nextStep);
    const stored = JSON.parse(fs.readFileSync(path, "utf8"));
    const { workspace } = stored.profiles.default;
    workspace[list] = workspace[list].filter((entry) => entry.id !== id);
    fs.writeFileSync(path, JSON.stringify(stored));
    await user.expectToLeadWith({ ...TOPICS, pendingProvisions: [] });
  });

  test.for([
    { harm: "stopped before its barrier", lacks: ["mode", "barrier"], isRerunEnough: true },
    { harm: "stopped before its mode file", lacks: ["mode"], isRerunEnough: true },
    { harm: "stopped inside its barrier", lacks: ["mode"], isBarrierEmpty: true, isRerunEnough: false },
    { harm: "has lost its barrier", lacks: ["barrier"], isRerunEnough: false },
    { harm: "has lost its lock file", lacks: ["lock"], isRerunEnough: false },
  ])("had a cutover that $harm, which is run again", async ({ lacks, isBarrierEmpty, isRerunEnough }) => {
    const user = await createUser({ isPastCutover: true });
    const { path, nextStep } = await user.suffer("unfinished-cutover", () => {
      for (const part of lacks)
        fs.rmSync(part === "barrier" ? user.barrier : join(user.cutoverFolder, `state.${part}`));
      if (isBarrierEmpty) fs.truncateSync(user.barrier);
    });
    expect(user.runCutover(), "while Pi runs").toBe(false);

    await user.pi.quit();
    expect(user.runCutover()).toBe(isRerunEnough);
    if (!isRerunEnough) {
      const [, barrier] = /delete this folder and (.*?), and run/.exec(nextStep);
      for (const each of [path, barrier]) fs.rmSync(each, { recursive: true, force: true });
      expect(user.runCutover()).toBe(true);
    }
    await user.start();
    await user.expectToLeadWith(TOPICS);
  });
});

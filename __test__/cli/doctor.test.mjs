// What doctor says of guards, leaders and debris. doctor-files.test.mjs has the state files.
import { randomUUID } from "node:crypto";
import { chmodSync, chownSync, mkdirSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  canRun,
  deadPid,
  isWindows,
  NEW_PID_NAMESPACE,
  startHolder,
  startSleeper,
} from "../support/processes.mjs";
import { expectFixed, expectLeftAlone, expectNoProblem, problemsIn } from "./doctor-support.mjs";
import { binaryIn, canBeRefusedWrites, createSandbox, snapshot, UNPRIVILEGED } from "./support/sandbox.mjs";
import { guard, lease, NEW, OLD, store, thread, threadFile } from "./support/stored.mjs";

const GUARD = `${OLD}/owners.json.transaction`;
const STATE_GUARD = `${NEW}/runtime/state.json.transaction`;

const temporary = (base, pid) => `${base}.${pid}.${randomUUID()}.tmp`;

test("a leader that has quit and the files of live writers are no problem, and doctor says what it checked", () => {
  const box = createSandbox();
  store(box, {
    [`${OLD}/owners.json`]: { default: lease(deadPid(), 3600_000) },
    [`${OLD}/state.json`]: threadFile(thread("A", 41, "Alder")),
    [temporary(`${OLD}/state.json`, process.pid)]: "{",
    [temporary(`${OLD}/photo.json`, deadPid())]: "not ours",
    ...guard(`${GUARD}.staged.x`, process.pid),
  });
  expectNoProblem(box);
  expect(box.run(["doctor"]).stdout).toContain(`${join(box.agent, OLD)}: 2 files, 1 lease, 1 thread\n`);
});

describe("--fix removes", () => {
  test("the guard of a holder that was killed, but not while it lives", async () => {
    const box = createSandbox();
    const holder = await startHolder(join(box.agent, GUARD), [], 60_000);
    expect(expectLeftAlone(box, "stuck-guard").message).toContain(`Process ${holder.pid} `);
    await holder.kill();
    expectFixed(box, "dead-guard");
    expect(snapshot(join(box.agent, OLD))).toEqual({});
  });

  test.for([
    ["a dead TypeScript holder's guard", "dead-guard", () => guard(GUARD, deadPid())],
    [
      "a single-file guard",
      "dead-guard",
      () => ({ [GUARD]: { pid: deadPid(), acquiredAtMs: 1, generation: "a" } }),
    ],
    ["a recovery guard", "dead-guard", () => guard(`${GUARD}.recovery`, deadPid())],
    ["a guard whose PID was reused", "suspect-guard", () => guard(GUARD, process.pid, 1)],
    ["a staged guard", "debris", () => guard(`${GUARD}.staged.x`, deadPid())],
    ["a temporary thread file", "debris", () => ({ [temporary(`${OLD}/state.work.json`, deadPid())]: "{" })],
    [
      "a temporary state file",
      "debris",
      () => ({ [temporary(`${NEW}/runtime/state.json`, deadPid())]: "{" }),
    ],
  ])("%s", ([, kind, files]) => {
    const box = createSandbox();
    for (const folder of [OLD, `${NEW}/runtime`]) mkdirSync(join(box.agent, folder), { recursive: true });
    const clean = snapshot(join(box.agent, "tmp"));
    store(box, files());
    expectFixed(box, kind);
    expect(snapshot(join(box.agent, "tmp"))).toEqual(clean);
  });
});

test.for([
  ["unknown-guard", { [`${GUARD}/something`]: "" }],
  ["unknown-guard", { [GUARD]: "" }],
  ["future-heartbeat", { [`${OLD}/owners.json`]: { default: lease(process.pid, -3600_000) } }],
])("--fix leaves alone %s (%#)", ([kind, files]) => {
  const box = createSandbox();
  store(box, files);
  expectLeftAlone(box, kind);
});

test.skipIf(isWindows)("a stopped leader is found without a heartbeat, and the step resumes it", async () => {
  const box = createSandbox();
  const { pid } = await startSleeper();
  store(box, { [`${NEW}/state.json`]: { version: 2, profiles: { default: { transport: { pid } } } } });
  process.kill(pid, "SIGSTOP");
  expect(expectLeftAlone(box, "silent-leader").nextStep).toMatch(
    new RegExp(`kill -CONT ${pid} .*delete its topic`),
  );
  process.kill(pid, "SIGCONT");
  expectNoProblem(box);
});

test.runIf(canRun(NEW_PID_NAMESPACE))(
  "a PID of another container is not offered as one of this",
  async () => {
    const box = createSandbox();
    await startHolder(join(box.agent, GUARD), NEW_PID_NAMESPACE, 60_000);
    expect(expectLeftAlone(box, "stuck-guard").nextStep).toMatch(/^It is in another container/);
  },
);

describe("after a kernel cutover", () => {
  const BARRIER = `pi-telegram:kernel-cutover-v1:${"0".repeat(64)}\n`;
  const FOLDER = { "telegram-kernel-cutover/state.lock": "", "telegram-kernel-cutover/state.mode": "mode" };

  test.for([
    ["a file", { [STATE_GUARD]: BARRIER }],
    [
      "a marker in a damaged guard",
      { [`${STATE_GUARD}/kernel-cutover-v1`]: BARRIER, [`${STATE_GUARD}/owner.a.json`]: "" },
    ],
  ])("a barrier that is %s is no problem, with or without the folder", ([, barrier]) => {
    const box = createSandbox();
    store(box, barrier);
    expectNoProblem(box);
    store(box, FOLDER);
    expectNoProblem(box);
    expect(box.status().agents[0]).toMatchObject({ kernelCutover: true, guards: [{ holder: "barrier" }] });
  });

  test("a barrier that was cut short stays, and the step is to finish", () => {
    const box = createSandbox();
    store(box, { "telegram-kernel-cutover/state.lock": "", [STATE_GUARD]: "" });
    expect(expectLeftAlone(box, "unfinished-cutover").nextStep).toContain(join(box.agent, STATE_GUARD));
  });

  test("a damaged state is left to pi-telegram's own lock", () => {
    const box = createSandbox();
    store(box, { ...FOLDER, [STATE_GUARD]: BARRIER, [`${NEW}/state.json`]: "{" });
    expectLeftAlone(box, "damaged-state");
  });
});

describe.runIf(canBeRefusedWrites && process.getuid() === 0)("in another user's folder", () => {
  function createUsersSandbox(files) {
    const box = createSandbox();
    box.usePackageCopy();
    store(box, files);
    for (const name of ["", ...readdirSync(box.home, { recursive: true })]) {
      chownSync(join(box.home, name), UNPRIVILEGED.uid, UNPRIVILEGED.gid);
    }
    return box;
  }

  test("root repairs nothing, and the user can", () => {
    const box = createUsersSandbox({ [`${OLD}/owners.json`]: "{" });
    const before = snapshot(box.home);
    expect(box.run(["doctor", "--fix"])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^Not fixed: .*as the folder's owner/m),
    });
    expect(snapshot(box.home)).toEqual(before);
    expect(box.run(["doctor", "--fix"], UNPRIVILEGED).status).toBe(0);
  });

  test.for([`${OLD}/owners.json`, `${NEW}/runtime`, "telegram.json", "pi-telegram-native/running"])(
    "%s of root's is found by both, and the step mends it",
    (name) => {
      const box = createUsersSandbox({
        [`${OLD}/owners.json`]: {},
        [`${NEW}/runtime/log`]: "",
        "telegram.json": {},
        "pi-telegram-native/running/log": "",
      });
      const path = join(box.agent, name);
      chownSync(path, 0, 0);
      for (const user of [{}, UNPRIVILEGED]) {
        const nextStep = expect.stringContaining(`chown -R ${UNPRIVILEGED.uid} `);
        expect(problemsIn(box, user)).toMatchObject([{ kind: "locked-out", path, nextStep }]);
      }
      chownSync(path, UNPRIVILEGED.uid, 0);
      expect(problemsIn(box, UNPRIVILEGED)).toEqual([]);
    },
  );

  test("a repair that the system refuses is reported, and the problem stays", () => {
    const box = createUsersSandbox({ [temporary(`${OLD}/owners.json`, deadPid())]: "{" });
    chmodSync(join(box.agent, OLD), 0o555);
    const { status, stdout } = box.run(["doctor", "--fix"], UNPRIVILEGED);
    expect(status).toBe(1);
    expect(stdout).toMatch(/^Not fixed: EACCES[^]*Problems found: 1/m);
  });
});

test("a broken binary is itself a problem", () => {
  const box = createSandbox();
  truncateSync(binaryIn(box.usePackageCopy()), 20_000);
  expectLeftAlone(box, "addon");
});

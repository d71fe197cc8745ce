/** What a generation and its ports change. `__test__/conformance` compares each with the release itself. */
import fs from "node:fs";
import { join } from "node:path";
import * as standalone from "pi-telegram-native/locks";
import { describe, expect, test, vi } from "vitest";
import { throwing, thrownBy } from "../support/errors.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import { always, becomes, ctx } from "../support/storages.mjs";

const UNUSED_PID = 0x7ffffff0;

/** An agent folder, and the module bound to `generation`. */
function host(generation, ports) {
  const agent = scratchFolder();
  const statePath = join(agent, "tmp", "pi-telegram", "state.json");
  const guard = join(agent, "tmp", "pi-telegram", "runtime", "state.json.transaction");
  const locks = standalone.bindTelegramLocks({ generation, ...ports });
  const actor = (pid, options) =>
    locks.createTelegramLockRuntime({
      statePath,
      pid,
      instanceId: `i${pid}`,
      isProcessAlive: () => true,
      ...options,
    });
  const plantGuard = (name, text) => {
    fs.mkdirSync(guard, { recursive: true });
    fs.writeFileSync(join(guard, name), text, { mode: 0o600 });
  };
  return { agent, statePath, guard, locks, actor, plantGuard };
}

test("a generation that is not in the table is refused, with the names that are", () => {
  expect(() => standalone.bindTelegramLocks({ generation: "0.60" })).toThrow(/one of 0\.28, .*0\.59\.3/);
});

test("a later host is given only the storage exports, and a runtime has only its generation's methods", () => {
  expect(Object.keys(host("0.37").locks)).toEqual([
    "withTelegramFileTransaction",
    "createTelegramLockRuntime",
  ]);
  expect(host("0.28").locks).toHaveProperty("createTelegramLockedPollingRuntime");
  const has = (method) => ["0.37", "0.52", "0.59"].map((generation) => method in host(generation).actor(1));
  expect([has("getJournalPath"), has("getStorageScope")]).toEqual([
    [false, true, true],
    [false, false, true],
  ]);
});

describe("without heartbeats", () => {
  test("a refresh neither writes nor needs the guard", () => {
    const { actor, statePath, plantGuard } = host("0.54");
    const lock = actor(1);
    expect(lock.acquire(ctx).lock).not.toHaveProperty("heartbeatMs");
    const { ino } = fs.statSync(statePath);
    plantGuard("unknown", "");
    expect([lock.refresh(ctx), fs.statSync(statePath).ino]).toEqual([true, ino]);
  });

  test.each([
    ["0.52", false],
    ["0.54", true],
  ])("on %s, proof that a live leader does not answer wins: %s", (generation, wins) => {
    const { actor } = host(generation);
    const { lock: leader } = actor(1).acquire(ctx);
    expect(
      actor(2).acquire(ctx, { election: true, expectedOwner: leader, unresponsiveOwner: leader }).ok,
    ).toBe(wins);
  });
});

test("a follower's scope stays false once its leader has changed", () => {
  const { actor, statePath } = host("0.59");
  const { lock: leader } = actor(1, { busSecret: "s" }).acquire(ctx);
  const follower = actor(2);
  const isCurrent = follower.captureFollowerRegistrationScope(leader);
  const text = fs.readFileSync(statePath, "utf8");
  const answers = [text, text.replace('"s"', '"t"'), text].map(
    (each) => (fs.writeFileSync(statePath, each), isCurrent()),
  );
  expect(answers).toEqual([true, false, false]);
  expect(follower.getStorageScope()).toEqual({ path: statePath, profile: "default" });
});

describe("the ports", () => {
  test("errors are instances of the host's classes", () => {
    class StateError extends standalone.TelegramRuntimeStateError {}
    class GuardError extends standalone.TelegramFileTransactionGuardError {}
    const { locks, actor, statePath, guard, plantGuard } = host("0.59", {
      TelegramRuntimeStateError: StateError,
      TelegramFileTransactionGuardError: GuardError,
    });
    plantGuard("owner.a.json", "{}");
    const refusal = thrownBy(() => actor(1).acquire(ctx));
    expect(refusal).toBeInstanceOf(GuardError);
    expect(refusal).toMatchObject({ resource: guard, reason: "invalid-owner", phase: "acquire" });
    fs.writeFileSync(statePath, "[]", { mode: 0o600 });
    for (const path of [statePath, "relative"])
      expect(() => locks.readTelegramRuntimeState(path)).toThrow(StateError);
  });

  test("a leader must pass the host's liveness test and ours", () => {
    const standingOf = (pid, answer) => {
      const { locks, agent } = host("0.54", { isProcessAlive: () => answer });
      const locksPath = join(agent, "owners.json");
      standalone.writeLocks(locksPath, { default: { pid } });
      return locks.createTelegramLockRuntime({ locksPath }).getState().kind;
    };
    expect([
      standingOf(process.ppid, true),
      standingOf(process.ppid, false),
      standingOf(UNUSED_PID, true),
    ]).toEqual(["active-elsewhere", "stale", "stale"]);
  });

  test("the stall reporter hears of a hold, and of a wait that leaves a dead holder's guard alone", () => {
    const reports = [];
    const { locks, guard, plantGuard } = host("0.59", {
      recordTelegramSyncBlock: (...report) => reports.push(report),
    });
    plantGuard("owner.a.json", JSON.stringify({ pid: UNUSED_PID, acquiredAtMs: 1, generation: "a" }));
    const options = { recoverAbandoned: false, attempts: 2, retryDelayMs: 20 };
    expect(() => locks.withTelegramFileTransaction(guard, () => {}, options)).toThrow("Timed out");
    expect(reports).toEqual([["transaction-lock-wait", expect.toSatisfy((ms) => ms >= 20)]]);
    locks.withTelegramFileTransaction(guard, () =>
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6),
    );
    expect(reports.at(-1)).toEqual(["transaction-held", expect.toSatisfy((ms) => ms >= 5)]);
  });

  test("a call with an unknown option goes to the original", () => {
    const names = [
      "withTelegramFileTransaction",
      "withTelegramRuntimeStateTransaction",
      "createTelegramLockRuntime",
      "mutateTelegramRuntimeStateSection",
    ];
    const original = Object.fromEntries(names.map((name) => [name, () => name]));
    const { locks, statePath, guard } = host("0.59.3", { original });
    const callAll = (more) => [
      locks.withTelegramFileTransaction(guard, () => "done", more),
      locks.withTelegramRuntimeStateTransaction(statePath, () => "done", more),
      locks.createTelegramLockRuntime({ statePath, ...more }),
      locks.mutateTelegramRuntimeStateSection(statePath, "default", "runtime", becomes(1), {
        ...always,
        ...more,
      }),
    ];
    expect(callAll({ later: 0 })).toEqual(names);
    expect(callAll({ later: undefined })).toEqual(["done", "done", expect.any(Object), "done"]);
  });
});

describe("the state access of 0.59.3", () => {
  const cutOver = (agent) => fs.mkdirSync(join(agent, "telegram-kernel-cutover"));

  test("every write runs in the injected transaction, and takes no guard of its own", () => {
    const { locks, actor, statePath, guard } = host("0.59.3");
    const stateTransaction = vi.fn((_, operation) => operation());
    fs.mkdirSync(guard, { recursive: true });
    const lock = actor(1, { stateTransaction });
    lock.acquire(ctx);
    lock.commitIfOwned(() => {});
    lock.publishStateSectionIfOwned("workspace", becomes(1), always);
    locks.mutateTelegramRuntimeStateSection(statePath, "default", "admission", becomes(2), {
      ...always,
      stateTransaction,
    });
    lock.release();
    expect(locks.readTelegramRuntimeState(statePath).profiles).toEqual({
      default: { workspace: 1, admission: 2 },
    });
    expect(
      locks.resetDamagedTelegramRuntimeState(statePath, throwing("bad"), undefined, stateTransaction),
    ).toBe(true);
    expect(stateTransaction.mock.calls.map(([path]) => path)).toEqual(Array(6).fill(statePath));
  });

  test.each([1, 2])("a throw from check %i of a read revokes the lease until the next acquire", (failing) => {
    let checks = 0;
    const lock = host("0.59.3").actor(1, {
      assertStateAuthority: () => ++checks === failing && throwing("no")(),
    });
    lock.acquire(ctx);
    expect([lock.owns(), lock.owns(), lock.refresh(), lock.acquire(ctx).ok, lock.owns()]).toEqual([
      false,
      false,
      false,
      true,
      true,
    ]);
  });

  test("a reset that loses its authority leaves the file", () => {
    const { locks, actor, statePath } = host("0.59.3");
    actor(1).acquire(ctx);
    fs.writeFileSync(statePath, "[]");
    for (let allowed = 0; allowed < 4; allowed++) {
      let asked = 0;
      const assertCurrent = () => asked++ === allowed && throwing("lost")();
      expect(
        thrownBy(() => locks.resetDamagedTelegramRuntimeState(statePath, undefined, assertCurrent)),
      ).toBe("lost");
      expect(fs.readFileSync(statePath, "utf8")).toBe("[]");
    }
  });

  test("once the cutover folder has been seen, the original does the locking for good", () => {
    const theirs = { transact: vi.fn(() => "theirs"), assertAuthority: vi.fn() };
    const { locks, agent, statePath, guard } = host("0.59.3", {
      original: { createTelegramRuntimeStateAccess: () => theirs },
    });
    const access = locks.createTelegramRuntimeStateAccess(agent);
    const use = () => (
      access.assertAuthority(statePath),
      access.transact(statePath, () => fs.existsSync(guard))
    );
    expect(use()).toBe(true);
    cutOver(agent);
    expect(use()).toBe("theirs");
    fs.rmdirSync(join(agent, "telegram-kernel-cutover"));
    expect([use(), theirs.assertAuthority.mock.calls.length]).toEqual(["theirs", 2]);
  });

  test("without the original, a cutover or a kernel lease stops every write", () => {
    const { locks, agent, statePath, guard } = host("0.59.3");
    const operation = vi.fn();
    cutOver(agent);
    expect(() => locks.createTelegramRuntimeStateAccess(agent).transact(statePath, operation)).toThrow(
      "`original` port",
    );
    expect(() => locks.withTelegramFileTransaction(guard, operation, { kernel: {} })).toThrow(
      "`original` port",
    );
    expect(operation).not.toHaveBeenCalled();
  });
});

describe("an async callback under a guard", () => {
  const callBoth = ({ locks, guard, actor }, callback) => {
    const lock = actor(1);
    lock.acquire(ctx);
    return [() => locks.withTelegramFileTransaction(guard, callback), () => lock.commitIfOwned(callback)];
  };

  test("is refused before it runs", () => {
    let runs = 0;
    for (const call of callBoth(host(undefined), async () => runs++))
      expect(call).toThrow(/must not be async/);
    expect(runs).toBe(0);
  });

  test("runs in a host, as its own module would run it", () => {
    let runs = 0;
    for (const call of callBoth(host("0.52"), async () => runs++)) call();
    expect(runs).toBe(2);
  });
});

test("an ended context owns nothing on a runtime that never led", () => {
  const { actor } = host("0.52");
  actor(1, { instanceId: undefined }).acquire(ctx);
  expect(actor(1).owns(Object.defineProperty({}, "cwd", { get: throwing(new Error("stale")) }))).toBe(false);
});

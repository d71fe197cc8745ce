/** What can go wrong between JavaScript and Rust. */
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as locks from "pi-telegram-native/locks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { throwing, thrownBy } from "../support/errors.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import { runInProcess } from "../support/scripts.mjs";
import { always, becomes, ctx, ownersStorage, stateStorage, storages } from "../support/storages.mjs";

function leading(store, settings) {
  const lock = store.actor(1, settings);
  lock.acquire(ctx);
  return lock;
}

describe("whatever a callback throws arrives unchanged, and the guard is released", () => {
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const values = [new RangeError("no"), "text", undefined, null, 0, Symbol("no"), {}, revoked.proxy];
  const guardOf = (store) => join(store.runtimeFolder, "state.json.transaction");
  const callbacks = {
    operation: (store, fail) => locks.withTelegramFileTransaction(guardOf(store), fail),
    publishRename: (store, fail) =>
      locks.withTelegramFileTransaction(guardOf(store), () => {}, { publishRename: fail }),
    rename: (_, fail) => locks.renameTelegramPathWithRetry("a", "b", { rename: fail }),
    reducer: (store, fail) => store.mutate(fail),
    toJSON: (store, fail) => store.put({ toJSON: fail }),
    isCurrent: (store, fail) => store.put(1, { isCurrent: fail }),
    onPublicationBoundary: (store, fail) => store.put(1, { ...always, onPublicationBoundary: fail }),
    commit: (store, fail) => leading(store).commitIfOwned(fail),
    "owner's reducer": (store, fail) => leading(store).publishStateSectionIfOwned("runtime", fail, always),
    key: (store, fail) => leading(store, { key: fail }),
    getNowMs: (store, fail) => leading(store, { getNowMs: fail }),
    mintLeaderEpoch: (store, fail) => leading(store, { mintLeaderEpoch: fail }),
    createJournalPath: (store, fail) => leading(store, { createJournalPath: fail }),
    isProcessAlive: (store, fail) => (store.plant({ pid: 2 }), leading(store, { isProcessAlive: fail })),
    "context's cwd": (store, fail) => store.actor(1).acquire(Object.defineProperty({}, "cwd", { get: fail })),
  };

  test.each(Object.entries(callbacks))("%s", (_, call) => {
    for (const [index, value] of values.entries()) {
      const store = stateStorage();
      const isSame = Object.is(
        thrownBy(() => call(store, throwing(value))),
        value,
      );
      expect(isSame, `value ${index}`).toBe(true);
      expect(store.put("afterwards")).toBe("done");
      expect(readdirSync(store.runtimeFolder)).toEqual([]);
    }
  });
});

describe.each(storages)("on %s", (_, createStorage) => {
  test("callbacks can call back into the runtime that called them", () => {
    const seen = [];
    const lock = createStorage().actor(1, { mintLeaderEpoch: () => (seen.push(lock.getStatusLabel()), 9) });
    lock.acquire(ctx);
    lock.commitIfOwned(() => seen.push(lock.owns(ctx), lock.getOwnedLeaderEpoch(), lock.getState().kind));
    expect(seen).toEqual(["inactive", true, 9, "active-here"]);
  });

  test("lone surrogates survive in keys, members and labels", () => {
    const store = createStorage();
    const [key, cwd] = ["k\ud83d", "/\ude00\ufffd"];
    store.actor(1, { key }).acquire({ cwd });
    expect(store.slot(key).cwd).toBe(cwd);
    expect(store.actor(2, { key }).getStatusLabel()).toBe(`active elsewhere (pid 1, cwd ${cwd})`);
    expect(store.actor(2, { key: "k\ufffd" }).getStatusLabel()).toBe("inactive");
  });

  test("a context that has gone stale is not read while the lease is held", () => {
    const lock = leading(createStorage());
    const stale = Object.defineProperty({}, "cwd", { get: throwing(new Error("stale")) });
    expect([lock.owns(stale), lock.refresh(stale), lock.acquire(stale).ok]).toEqual([true, true, true]);
  });

  test("collecting a runtime does not release its lease", () => {
    const store = createStorage();
    const wasCollected = runInProcess(async (locks, options) => {
      require("node:v8").setFlagsFromString("--expose-gc");
      const collect = require("node:vm").runInNewContext("gc");
      const dropped = new WeakRef(locks.createTelegramLockRuntime({ ...options, pid: 1 }));
      dropped.deref().acquire({ cwd: "/" });
      for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(() => collect());
      return dropped.deref() === undefined;
    }, store.options);
    expect([wasCollected, store.slot()]).toEqual([true, { pid: 1, cwd: "/" }]);
  });
});

describe("a wrong argument", () => {
  test.each([
    ["a guard's path", () => locks.withTelegramFileTransaction(undefined, () => {})],
    ["an operation", ({ path }) => locks.withTelegramFileTransaction(`${path}.transaction`, 1)],
    ["a rename's path", ({ path }) => locks.renameTelegramPathWithRetry(path, {})],
    ["owners that JSON cannot hold", ({ path }) => locks.writeLocks(path, { pid: 1n })],
    ["an entry to format", () => locks.formatTelegramLockEntry(undefined)],
    ["locksPath", () => locks.createTelegramLockRuntime({ locksPath: 1 })],
    ["pid", (store) => store.runtime({ pid: "1" })],
    ["instanceId", (store) => store.runtime({ instanceId: {} })],
    ["key", (store) => store.runtime({ key: 1 }).acquire(ctx)],
    ["a context", (store) => store.runtime().acquire()],
    ["a reducer", (store) => store.mutate("reducer")],
    ["publication options", (store) => store.mutate(becomes(1), {})],
    ["a validator", ({ path }) => locks.resetDamagedTelegramRuntimeState(path, "validator")],
  ])("for %s is a TypeError, and writes nothing", (_, call) => {
    const store = stateStorage();
    expect(thrownBy(() => call(store))).toBeInstanceOf(TypeError);
    expect(store.text()).toBeUndefined();
  });

  test("with a NUL in a path is an error, and the path is not cut short", () => {
    const store = ownersStorage();
    expect(() => locks.writeLocks(`${store.path}\0.bak`, {})).toThrow("EINVAL");
    expect(readdirSync(store.folder)).toEqual([]);
  });

  test("of any kind, in any place, never ends the process", () => {
    const calls = runInProcess(async (locks, folder) => {
      process.chdir(folder);
      process.env.PI_CODING_AGENT_DIR = folder;
      const cycle = {};
      cycle.pid = cycle;
      const odd = [undefined, null, NaN, 1n, "\ud800", Symbol(), [], cycle, () => {}, `${folder}/file`];
      const runtime = locks.createTelegramLockRuntime({ statePath: `${folder}/state.json` });
      let calls = 0;
      for (const method of [...Object.values(locks), ...Object.values(runtime)]) {
        // A file at the guard's path would make each call wait, which proves nothing more.
        const third = method === locks.withTelegramFileTransaction ? { attempts: 1 } : undefined;
        if (typeof method !== "function") continue;
        for (const first of odd) {
          for (const second of odd) {
            await (async () => method(first, second, third ?? first, second, first))().catch(() => {});
            calls++;
          }
        }
      }
      return calls;
    }, ownersStorage().folder);
    expect(calls).toBeGreaterThan(3000);
  });
});

test.skipIf(process.platform !== "linux")(
  "a Rust panic in a transaction is an error, and leaves no guard and a usable file",
  () => {
    const store = stateStorage();
    store.put({ count: 1 });
    const library = join(scratchFolder(), "no-randomness.so");
    execFileSync("cc", [
      "-shared",
      "-fPIC",
      "-o",
      library,
      fileURLToPath(new URL("../support/no-randomness.c", import.meta.url)),
    ]);
    vi.stubEnv("LD_PRELOAD", library);
    onTestFinished(() => vi.unstubAllEnvs());
    const outcome = runInProcess((locks, path) => {
      const mutate = (reduce) =>
        locks.mutateTelegramRuntimeStateSection(path, "default", "workspace", reduce, {
          isCurrent: () => true,
        });
      let message;
      try {
        // The write that follows needs a random name for its temporary file.
        mutate(() => ({ value: (process.env.NO_RANDOMNESS = "1"), result: 0 }));
      } catch (error) {
        message = error.message;
      }
      delete process.env.NO_RANDOMNESS;
      const left = require("node:fs").readdirSync(require("node:path").join(path, "../runtime"));
      return { message, left, before: mutate((before) => ({ value: { count: 2 }, result: before })) };
    }, store.path);
    expect(outcome).toEqual({
      message: expect.stringContaining("random bytes"),
      left: [],
      before: { count: 1 },
    });
    expect(store.profiles().default.workspace).toEqual({ count: 2 });
  },
);

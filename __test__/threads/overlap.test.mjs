import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.mjs";
import {
  cleanup,
  fixture,
  follower,
  NOW_MS,
  provision,
  recoveryFileOf,
  reservation,
  target,
  threadFile,
  threadIds,
} from "./support/files.mjs";

/** Each kind of change to `clean.json`, with what shows that a store has it. */
const CHANGES = {
  upsert: [[follower(43)], (store) => !!store.getActiveByInstanceId("inst-43")],
  renameByTarget: [[target(41), "Aspen"], (store) => store.list()[0].threadName === "Aspen"],
  markActiveByTarget: [[target(41)], (store) => store.list()[0].syncStatus === "open"],
  markStaleByTarget: [[target(42)], (store) => store.listSyncObservations().length === 1],
  markOfflineByInstanceId: [["inst-42"], (store) => !store.getActiveByInstanceId("inst-42")],
  reserveThread: [[reservation(50, "F")], (store) => store.listReservations().length === 1],
  upsertPendingProvision: [[provision("p")], (store) => store.listPendingProvisions().length === 1],
  upsertPendingCleanup: [[cleanup("c", 50)], (store) => store.listPendingCleanups().length === 1],
  setBotState: [[{ threadMode: "disabled" }], (store) => store.getBotState().threadMode === "disabled"],
};

async function bindFromElsewhere(file, threadId) {
  const other = await file.loaded();
  other.upsert(follower(threadId));
  await other.persist();
}

describe("a change is kept", () => {
  describe.for(["load", "refresh", "persist"])("when it is made while %s reads", (step) => {
    test.for(Object.keys(CHANGES))("%s", async (method) => {
      const [parameters, isIn] = CHANGES[method];
      const file = threadFile("clean.json");
      const store = await file.loaded();
      await bindFromElsewhere(file, 60);
      const reading = store[step]();
      // The queue starts its job a microtask later.
      await Promise.resolve();
      expect(isIn(store)).toBe(false);
      store[method](...parameters);
      await reading;
      expect(isIn(store)).toBe(true);
      await store.persist();
      expect(isIn(await file.loaded())).toBe(true);
      expect(file.threadIds()).toContain(60);
    });

    test("a recovered topic", async () => {
      const file = threadFile();
      const store = await file.loaded();
      store.upsertPendingProvision(provision("p"));
      await store.persist();
      await bindFromElsewhere(file, 60);
      const reading = store[step]();
      await Promise.resolve();
      // Lets the read finish on its thread, unseen by this one.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
      await Promise.all([store.recordPendingProvisionTargetRecovery(provision("p"), target(77)), reading]);
      expect(store.listPendingProvisions()).toMatchObject([{ target: target(77), status: "ambiguous" }]);
      expect(threadIds(store.list())).toEqual([60]);
    });
  });

  test.for(["staging", "the commit"])("for the next persist when it is made during %s", async (moment) => {
    const file = threadFile("clean.json");
    const hooks = {};
    const store = await file.loaded({
      getNowMs: () => (queueMicrotask(() => hooks.staging?.()), NOW_MS),
      commitPersist: (commit) => (hooks["the commit"]?.(), commit(), true),
    });
    store.upsert(follower(43));
    hooks[moment] = () => (delete hooks[moment], store.upsert(follower(44)));
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43]);
    await store.load();
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43, 44]);
  });

  test.for([["persist"], ["load", "persist"]])(
    "when it is made before the first load: %s, %s",
    async (steps) => {
      const file = threadFile("clean.json");
      const store = file.open();
      store.upsert(follower(43));
      for (const step of steps) {
        await store[step]();
        expect(threadIds(store.list())).toEqual([41, 42, 43]);
      }
      expect(file.threadIds()).toEqual([41, 42, 43]);
    },
  );

  test("for its own persist when an earlier persist is refused", async () => {
    const file = threadFile("clean.json");
    let commits = 0;
    const store = await file.loaded({ commitPersist: (commit) => commits++ > 0 && (commit(), true) });
    store.upsert(follower(43));
    const refused = store.persist();
    store.upsert(follower(44));
    await Promise.all([expect(refused).rejects.toThrow("lost exact transport ownership"), store.persist()]);
    expect(file.threadIds()).toEqual([41, 42, 44]);
  });

  test("when a persist fails", async () => {
    const file = threadFile("clean.json");
    const failures = ["the guard timed out"];
    const store = await file.loaded({
      commitPersist(commit) {
        if (failures.length > 0) throw failures.pop();
        commit();
        return true;
      },
    });
    store.upsert(follower(43));
    await expect(store.persist()).rejects.toBe("the guard timed out");
    expect(file.names()).toEqual(["state.json"]);
    await store.load();
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43]);
  });

  test("with the rest of memory when the file has been deleted", async () => {
    const file = threadFile("clean.json");
    const store = await file.loaded();
    store.upsert(follower(43));
    fs.rmSync(file.path);
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43]);
  });
});

describe("a change is given up", () => {
  test.for(["refresh", "persist"])("by a non-owner's %s, unless it came after the call", async (step) => {
    const file = threadFile("clean.json");
    const store = await file.loaded({ canPersist: () => false });
    store.upsert(follower(43));
    const discarding = store[step]();
    store.upsert(follower(44));
    await discarding;
    expect(threadIds(store.list())).toEqual([41, 42, 44]);
    expect(file.bytes()).toEqual(fixture("clean.json"));
  });

  test("when the lease is lost before the commit", async () => {
    const file = threadFile("clean.json");
    const store = await file.loaded({ commitPersist: () => false });
    store.upsert(follower(43));
    await expect(store.persist()).rejects.toThrow(
      "Telegram thread snapshot lost exact transport ownership before commit.",
    );
    expect(threadIds(store.list())).toEqual([41, 42]);
    expect([file.names(), file.bytes()]).toEqual([["state.json"], fixture("clean.json")]);
  });
});

describe("stores that share a file", () => {
  test("keep each other's additions, edits and removals", async () => {
    const file = threadFile("clean.json");
    const [first, second] = [await file.loaded(), await file.loaded()];
    first.upsert(follower(43));
    first.markStaleByTarget(target(42), "deleted");
    second.renameByTarget(target(41), "Aspen");
    second.renameByTarget(target(42), "Birch");
    second.upsert(follower(44));
    await first.persist();
    await second.persist();
    expect(file.threadIds()).toEqual([41, 43, 44]);
    expect(file.json().threads[0].threadName).toBe("Aspen");
  });

  test("do not apply a saved change a second time", async () => {
    const file = threadFile();
    const [first, second] = [await file.loaded(), file.open()];
    first.upsert(follower(43));
    await first.persist();
    await second.load();
    second.markOfflineByInstanceId("inst-43");
    await second.persist();
    first.upsert(follower(44));
    await first.persist();
    expect(file.threadIds()).toEqual([44]);
  });

  test("stage again when the file changes just before the commit", async () => {
    const file = threadFile();
    const interruptions = [fixture("clean.json")];
    const store = await file.loaded({
      commitPersist(commit) {
        interruptions.splice(0).forEach(file.write);
        commit();
        return true;
      },
    });
    store.upsert(follower(43));
    await store.persist();
    expect([file.threadIds(), file.names()]).toEqual([[41, 42, 43], ["state.json"]]);
  });

  const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);
  const ascending = (numbers) => numbers.toSorted((left, right) => left - right);

  test("lose nothing when they all persist at once", async () => {
    const file = threadFile();
    await Promise.all(range(1, 8).map((threadId) => bindFromElsewhere(file, threadId)));
    expect(ascending(file.threadIds())).toEqual(range(1, 8));
  });

  const script = new URL("support/writer.mjs", import.meta.url);
  const WRITERS = {
    processes(argv) {
      const child = fork(script, argv, { execArgv: [] });
      return { events: child, start: () => child.send("start"), stop: () => child.kill() };
    },
    workers(argv) {
      const worker = new Worker(script, { argv, execArgv: [] });
      return { events: worker, start: () => worker.postMessage("start"), stop: () => worker.terminate() };
    },
  };

  test.for(Object.keys(WRITERS))("lose no binding and no recovery note across %s", async (kind) => {
    const file = threadFile();
    const writers = [100, 120].map((first) => WRITERS[kind]([file.path, String(first), "20"]));
    onTestFinished(() => Promise.all(writers.map(({ stop }) => stop())));
    await Promise.all(writers.map(({ events }) => once(events, "message")));
    const exits = await Promise.all(writers.map(({ events, start }) => (start(), once(events, "exit"))));
    expect(exits.map(([code]) => code)).toEqual([0, 0]);
    expect(ascending(file.threadIds())).toEqual(range(100, 40));
    expect(Object.keys(recoveryFileOf(file).json()).map(Number)).toEqual(range(100, 40));
  });
});

test("persists and refreshes run one at a time, in the order of the calls, past a failure", async () => {
  const file = threadFile();
  const log = [];
  const store = await file.loaded({
    canPersist: () => log.push("begin") > 0,
    commitPersist(commit) {
      if (log.push("commit") === 2) throw new Error("The first one fails.");
      commit();
      return true;
    },
  });
  store.upsert(follower(1));
  const settled = (promise, name) =>
    promise.then(
      () => name,
      () => `${name} failed`,
    );
  const ends = [];
  const calls = ["persist", "persist", "refresh", "persist"].map((step, at) =>
    settled(store[step](), `${step} ${at}`),
  );
  await Promise.all(calls.map((call) => call.then((name) => ends.push(name))));
  expect(ends).toEqual(["persist 0 failed", "persist 1", "refresh 2", "persist 3"]);
  expect(log.slice(0, 5)).toEqual(["begin", "commit", "begin", "commit", "begin"]);
  expect(file.threadIds()).toEqual([1]);
});

describe.skipIf(process.platform === "win32")("while libuv's thread pool is busy", () => {
  /** Returns `occupy`, which has every thread of the pool wait on a FIFO, and `release`. */
  function poolBlocker() {
    const fifo = join(scratchFolder(), "fifo");
    execFileSync("mkfifo", [fifo]);
    const waiting = [];
    async function release() {
      const writer = fs.openSync(fifo, "r+");
      for (const reader of await Promise.all(waiting.splice(0))) await reader.close();
      fs.closeSync(writer);
    }
    onTestFinished(release);
    const length = Number(process.env.UV_THREADPOOL_SIZE ?? 4);
    return { release, occupy: () => waiting.push(...Array.from({ length }, () => fs.promises.open(fifo))) };
  }

  test.for(["load", "refresh", "persist"])("%s has not read the file", async (step) => {
    const [file, pool] = [threadFile("named-profile.json"), poolBlocker()];
    const store = file.open();
    pool.occupy();
    const reading = store[step]();
    await nextTurn();
    expect(store.list()).toEqual([]);
    file.write(fixture("clean.json"));
    await Promise.all([pool.release(), reading]);
    expect(threadIds(store.list())).toEqual([41, 42]);
  });

  test("persist has not written anything", async () => {
    const [file, pool] = [threadFile(), poolBlocker()];
    let reachedPlan;
    const planned = new Promise((resolve) => (reachedPlan = resolve));
    // With no file to read, the clock is first asked for the time of writing.
    const store = file.open({ getNowMs: () => (pool.occupy(), reachedPlan(), NOW_MS) });
    store.upsert(follower(1));
    const persisting = store.persist();
    await planned;
    await nextTurn();
    expect(file.names()).toEqual([]);
    await Promise.all([pool.release(), persisting]);
    expect(file.threadIds()).toEqual([1]);
  });
});

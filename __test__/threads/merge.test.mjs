import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { withTelegramFileTransaction } from "pi-telegram-native/locks";
import { describe, expect, onTestFinished, test } from "vitest";
import { follower, provision, reservation, target, threadFile } from "./support/files.mjs";

/** Two stores load `clean.json` and edit it. `theirs` persists first. Returns a store with the result. */
async function merged({ before, theirs, ours }) {
  const file = threadFile("clean.json");
  const first = await file.loaded();
  before?.(first);
  await first.persist();
  const second = await file.loaded();
  ours(second);
  theirs(first);
  await first.persist();
  await second.persist();
  return file.loaded();
}

const shown = (store, member) =>
  Object.fromEntries(store.list().map((it) => [it.target.threadId, it[member]]));
const allocate = (threadId) => (store) =>
  store.upsert(follower(threadId, { slot: store.allocateSlot("manual:new") }));
const rebind = (store) => store.upsert({ ...store.list()[1], instanceId: "again" });

test.for([0, 255, 256, 1000])("the result is the same after %i more unsaved changes", async (count) => {
  const store = await merged({
    theirs: (other) => other.upsert(follower(60)),
    ours(mine) {
      mine.renameByTarget(target(41), "Aspen");
      mine.upsert(follower(43, { threadName: "Cedar" }));
      mine.markStaleByTarget(target(43), "deleted");
      mine.upsert(follower(43, { status: "offline" }));
      mine.markOfflineByInstanceId("inst-42");
      for (let at = 0; at < count; at++) mine.upsert({ ...mine.list()[0], updatedAtMs: at });
    },
  });
  expect(shown(store, "threadName")).toEqual({ 41: "Aspen", 60: undefined });
  expect(store.getIdentityByProfileKey("manual:inst-43").threadName).toBe("Cedar");
  expect(store.listSyncObservations()).toMatchObject([{ target: target(43), syncStatus: "deleted" }]);
});

test("a topic that a store marked stale before its first load loses its record", async () => {
  const file = threadFile("clean.json");
  const store = file.open();
  store.upsert(follower(42));
  store.markStaleByTarget(target(42));
  await store.persist();
  expect(file.threadIds()).toEqual([41]);
});

describe("a slot that both sides took", () => {
  test.for([
    ["thread", allocate(50)],
    ["reservation", (store) => store.reserveThread(reservation(50, "C"))],
    ["provision", (store) => store.upsertPendingProvision(provision("p", { slot: "C" }))],
  ])("stays with their %s", async ([, theirs]) => {
    const store = await merged({ theirs, ours: allocate(51) });
    expect([shown(store, "slot")[51], store.getIdentityByProfileKey("manual:inst-51").slot]).toEqual([
      "D",
      "D",
    ]);
  });

  test("goes to a store that had never loaded", async () => {
    const file = threadFile("clean.json");
    const store = file.open();
    allocate(51)(store);
    await store.persist();
    expect(shown(await file.loaded(), "slot")).toEqual({ 41: "C", 42: "B", 51: "A" });
  });
});

describe.for(["theirs", "ours"])("when one side is %s", (side) => {
  const both = (one, other, before) =>
    merged(side === "ours" ? { before, ours: one, theirs: other } : { before, theirs: one, ours: other });

  test.for([
    ["an edit", (store) => store.markActiveByTarget(target(42))],
    ["a new instance", rebind],
    ["a new owner", (store) => store.upsert(follower(42, { profileKey: "manual:heir" }))],
  ])("its deletion of a topic is not undone by %s", async ([, other]) => {
    const store = await both((one) => one.markStaleByTarget(target(42), "deleted"), other);
    expect([Object.keys(shown(store, "status")), store.listSyncObservations().length]).toEqual([["41"], 1]);
  });

  test("the topic with which it replaced a deleted one outlasts an edit of the old record", async () => {
    const replace = (one) => {
      const old = one.list()[1];
      one.markStaleByTarget(target(42), "deleted");
      one.upsert({ ...old, target: target(60) });
    };
    expect(Object.keys(shown(await both(replace, rebind), "status"))).toEqual(["41", "60"]);
  });

  test("its doubt about a topic does not take the thread from the next instance", async () => {
    const store = await both((one) => one.markStaleByTarget(target(42), "unknown"), rebind);
    expect(shown(store, "instanceId")[42]).toBe("again");
  });

  test("its going offline does not take the thread from the next instance", async () => {
    const store = await both((one) => one.markOfflineByInstanceId("inst-42"), rebind);
    expect(shown(store, "instanceId")[42]).toBe("again");
  });

  test("its rename follows a thread to a new owner", async () => {
    const store = await both(
      (one) => one.renameByTarget(target(42), "Birch"),
      (other) => other.upsert({ ...other.list()[1], owner: { kind: "leader", cwd: "/new" } }),
    );
    expect([shown(store, "threadName")[42], shown(store, "profileKey")[42]]).toEqual(["Birch", "cwd:/new"]);
  });

  test("the topic that it gave a provision outlasts the other's removal", async () => {
    const store = await both(
      (one) => one.upsertPendingProvision(provision("p", { target: target(7) })),
      (other) => other.removePendingProvision("p"),
      (first) => first.upsertPendingProvision(provision("p")),
    );
    expect(store.listPendingProvisions()).toMatchObject([{ target: target(7) }]);
  });
});

test("a pending thread that both sides claimed stays theirs", async () => {
  const store = await merged({
    before: (first) => first.upsert(follower(43, { status: "pending", instanceId: undefined })),
    theirs: (other) => other.claimReusableTarget("first"),
    ours: (mine) => mine.claimReusableTarget("second"),
  });
  expect(shown(store, "instanceId")[43]).toBe("first");
});

test("queued refreshes do not take another writer's changes for this store's", async () => {
  const file = threadFile("clean.json");
  const renameTo = (name) => file.write(String(file.bytes()).replace(/Alder|Aspen/u, name));
  // The clock is asked after each read, so the second refresh finds a file that has changed again.
  const names = ["Aspen", "Aster"];
  const store = await file.loaded({ getNowMs: () => (names.splice(0, 1).forEach(renameTo), 1) });
  const refreshing = [store.refresh(), store.refresh()];
  store.upsert(follower(43));
  await Promise.all(refreshing);
  await store.persist();
  expect(shown(await file.loaded(), "threadName")).toEqual({ 41: "Aster", 42: "Brook", 43: undefined });
});

describe("the commit's guard", () => {
  const guardOf = (file) => `${file.path}.commit.transaction`;

  async function startUntilReady(command, ...parameters) {
    const child = spawn(command, parameters, { stdio: ["pipe", "pipe", "inherit"] });
    onTestFinished(() => void child.stdin.end());
    await once(child.stdout, "data");
  }

  test("is waited for while another writer stalls before its rename, and both writes survive", async () => {
    const [file, theirs] = [threadFile(), threadFile("clean.json")];
    const store = await file.loaded();
    const stall = `const [guard, from, to] = process.argv.slice(1), fs = require("node:fs");
      require("pi-telegram-native/locks").withTelegramFileTransaction(guard, () => {
        fs.writeSync(1, "held");
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
        fs.renameSync(from, to);
      });`;
    await startUntilReady(process.execPath, "-e", stall, guardOf(file), theirs.path, file.path);
    store.upsert(follower(43));
    await store.persist();
    expect([file.threadIds(), file.names()]).toEqual([[41, 42, 43], ["state.json"]]);
  });

  test("is never skipped: a persist that cannot have it fails, and keeps its changes", async () => {
    const file = threadFile("clean.json");
    const fences = [(commit) => withTelegramFileTransaction(guardOf(file), commit)];
    const store = await file.loaded({
      commitPersist: (commit) => ((fences.pop() ?? ((run) => run()))(commit), true),
    });
    store.upsert(follower(43));
    await expect(store.persist()).rejects.toThrow("commit.transaction");
    expect(file.threadIds()).toEqual([41, 42]);
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43]);
  });

  test("can be taken under a guard that is named after the file", async () => {
    const file = threadFile();
    const store = file.open({
      commitPersist: (commit) =>
        withTelegramFileTransaction(`${file.path}.transaction`, () => (commit(), true)),
    });
    store.upsert(follower(43));
    await store.persist();
    expect(file.threadIds()).toEqual([43]);
  });

  test.runIf(["/usr/bin/flock", "/usr/bin/strace"].every(fs.existsSync))(
    "owes nothing to a lock on the folder",
    async () => {
      const file = threadFile();
      await startUntilReady("flock", file.folder, "sh", "-c", "echo held; cat");
      const trace = `${file.path}.trace`;
      const save = `const store = require("pi-telegram-native/threads").createTelegramTopicTargetStore({ path: process.argv[1] });
      store.upsert(JSON.parse(process.argv[2]));
      store.persist();`;
      execFileSync("strace", [
        "-fy",
        "-e",
        "trace=flock",
        "-o",
        trace,
        process.execPath,
        "-e",
        save,
        file.path,
        JSON.stringify(follower(43)),
      ]);
      expect(fs.readFileSync(trace, "utf8")).toContain("flock(");
      expect(fs.readFileSync(trace, "utf8")).not.toContain(`<${file.folder}>`);
      expect(file.threadIds()).toEqual([43]);
    },
  );
});

test.for(["edits", "profiles"])(
  "memory follows the size of the store, through many %s",
  { timeout: 120_000 },
  (work) => {
    const script = fileURLToPath(new URL("support/growth.mjs", import.meta.url));
    const grownMiB = Number(
      execFileSync(process.execPath, [script, work, threadFile().path], { encoding: "utf8" }),
    );
    expect(grownMiB).toBeLessThan(60);
  },
);

import fs from "node:fs";
import { join } from "node:path";
import { createTelegramTopicTargetStore } from "pi-telegram-native/threads";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../support/scratch.mjs";
import {
  cleanup,
  fileAt,
  fixture,
  follower,
  LISTS,
  NOW_MS,
  provision,
  reservation,
  target,
  threadFile,
  threadIds,
} from "./support/files.mjs";

const everythingIn = (store) => [...LISTS, "getBotState"].map((method) => store[method]());

function storeWith(...records) {
  const store = threadFile().open();
  records.forEach(store.upsert);
  return store;
}

describe("records", () => {
  test("come back with the keys that they were given, and their owner", () => {
    const given = { slot: undefined, ...follower(1), extra: { list: [1, null] } };
    const store = threadFile().open();
    const expected = { ...given, owner: { kind: "manual-follower", instanceId: "inst-1" } };
    const answers = [store.upsert(given), store.list()[0], store.getByProfileKey("manual:inst-1")];
    for (const answer of answers) expect(answer).toStrictEqual(expected);
  });

  test("are stored under their owner's key, whatever key they give", () => {
    const store = storeWith(
      follower(1, { owner: { kind: "leader", cwd: "/a" } }),
      follower(2, { profileKey: "odd" }),
    );
    expect(store.list().map((record) => record.profileKey)).toEqual(["cwd:/a", "legacy:odd"]);
    expect(store.getByProfileKey("odd").target).toEqual(target(2));
  });

  test("displace the thread's last owner, and the instance's last thread", () => {
    const store = storeWith(follower(1), follower(2), follower(3));
    store.upsert(follower(1, { profileKey: "manual:new", instanceId: "inst-2" }));
    expect(store.list().map((record) => record.profileKey)).toEqual(["manual:inst-3", "manual:new"]);
  });

  test.for(["offline", "stale", "failed"])("that are %s leave only their identity", (status) => {
    const store = storeWith(follower(1), follower(1, { status, threadName: "Cedar", slot: "C" }));
    const identity = { profileKey: "manual:inst-1", threadName: "Cedar", slot: "C", updatedAtMs: 2 };
    expect([store.list(), store.getIdentityByProfileKey("manual:inst-1")]).toEqual([[], identity]);
    expect([1, 2].map(() => store.forgetIdentityByProfileKey("manual:inst-1"))).toEqual([true, false]);
    expect(store.getIdentityByProfileKey("manual:inst-1")).toBeUndefined();
  });

  test("of an instance are found and dropped only while it is in the thread", () => {
    const store = storeWith(follower(1, { status: "starting" }), follower(2, { status: "probe-required" }));
    const instances = ["inst-1", "inst-2"];
    expect(instances.map((id) => store.getActiveByInstanceId(id)?.target)).toEqual([target(1), undefined]);
    expect(instances.map((id) => store.markOfflineByInstanceId(id))).toEqual([1, 0]);
  });

  test("that go stale leave an observation", () => {
    const store = storeWith(follower(1, { slot: "B" }));
    expect([1, 2].map(() => store.markStaleByTarget(target(1), undefined, "gone"))).toEqual([true, false]);
    expect(store.listSyncObservations()).toStrictEqual([
      {
        target: target(1),
        syncStatus: "unknown",
        observedAtMs: NOW_MS,
        instanceId: "inst-1",
        slot: "B",
        lastSyncError: "gone",
        lastReconcileAction: "mark-stale",
      },
    ]);
  });

  test("that become active lose their errors", () => {
    const store = storeWith(follower(1, { status: "probe-required", lastError: "a", lastSyncError: "b" }));
    expect([1, 2].map((id) => store.markActiveByTarget(target(id)))).toEqual([true, false]);
    const [record] = store.list();
    expect(record).toMatchObject({ status: "active", syncStatus: "open", lastSyncObservedAtMs: NOW_MS });
    expect(Object.keys(record).filter((key) => key.endsWith("Error"))).toEqual([]);
  });

  test("are renamed to a normalized name, and never to a blank one", () => {
    const store = storeWith(follower(1));
    expect(store.renameByTarget(target(1), " a \n b ")).toMatchObject({
      threadName: "a b",
      updatedAtMs: NOW_MS,
    });
    expect([store.renameByTarget(target(1), " "), store.renameByTarget(target(2), "c")]).toEqual([
      undefined,
      undefined,
    ]);
    expect(store.getIdentityByProfileKey("manual:inst-1").threadName).toBe("a b");
  });

  test("are claimed by slot and then age, never in slot A or a slot that is in use", () => {
    const free = (id, slot, createdAtMs = 1) =>
      follower(id, { status: "pending", instanceId: undefined, slot, createdAtMs });
    const store = storeWith(
      free(1, "A"),
      free(2, "D", 9),
      free(3, "D", 8),
      free(4, "c"),
      free(5),
      free(6, "B"),
    );
    store.upsert(follower(7, { slot: "B" }));
    const claims = ["w", "x", "y", "z"].map((id) => store.claimReusableTarget(id, "Cedar"));
    expect(claims.map((record) => record?.target.threadId)).toEqual([4, 3, 5, undefined]);
    expect(claims[0]).toMatchObject({ status: "active", instanceId: "w", threadName: "Cedar" });
  });
});

describe("slots", () => {
  test("go to their owner, then to a preference, then round the alphabet", () => {
    const store = storeWith(follower(1, { slot: "A" }), follower(2, { slot: "Y" }));
    expect(store.allocateSlot("manual:inst-1", "F")).toBe("A");
    expect(["F", "A", undefined].map((slot) => store.allocateSlot("manual:new", slot))).toEqual([
      "F",
      "Z",
      "Z",
    ]);
    store.reserveThread(reservation(3, "Z"));
    store.upsertPendingProvision(provision("p", { slot: "B" }));
    expect(store.allocateSlot("manual:new")).toBe("C");
  });

  test("run out after 26", () => {
    const store = storeWith(...[..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((slot, id) => follower(id, { slot })));
    expect(store.allocateSlot("manual:new")).toBeUndefined();
  });
});

describe("the other lists", () => {
  test("hold one reservation for each slot and each thread", () => {
    const store = storeWith();
    [reservation(1, "B"), reservation(2, "C"), reservation(3, "D"), reservation(2, "B")].forEach(
      store.reserveThread,
    );
    expect(store.listReservations()).toEqual([reservation(3, "D"), reservation(2, "B")]);
    expect([3, 3].map((id) => store.removeReservationByTarget(target(id)))).toEqual([true, false]);
    expect(threadIds(store.listReservations())).toEqual([2]);
  });

  test.for([
    ["Provision", (id, threadId) => provision(id, { target: target(threadId) })],
    ["Cleanup", cleanup],
  ])("hold one pending %s for each id", ([kind, entry]) => {
    const store = storeWith();
    [entry("a", 1), entry("b", 2), entry("a", 3)].forEach(store[`upsertPending${kind}`]);
    expect(store[`listPending${kind}s`]()).toEqual([entry("b", 2), entry("a", 3)]);
    expect(["b", "b"].map(store[`removePending${kind}`])).toEqual([true, false]);
    expect(threadIds(store[`listPending${kind}s`]())).toEqual([3]);
  });

  test("lapse by JavaScript's clock, but for provisions that may have a topic", () => {
    vi.useFakeTimers({ now: 999 });
    onTestFinished(() => void vi.useRealTimers());
    const store = threadFile().open({ getNowMs: undefined });
    store.reserveThread(reservation(1, "B", { expiresAtMs: 1000 }));
    const kinds = { plain: {}, ambiguous: { status: "ambiguous" }, targeted: { target: target(2) } };
    for (const id in kinds) store.upsertPendingProvision(provision(id, { expiresAtMs: 1000, ...kinds[id] }));
    const listed = () => [
      store.listReservations().length,
      ...store.listPendingProvisions().map(({ id }) => id),
    ];
    expect(listed()).toEqual([1, "plain", "ambiguous", "targeted"]);
    vi.setSystemTime(1000);
    expect(listed()).toEqual([0, "ambiguous", "targeted"]);
  });

  test("leave undefined members out of the bot's state", () => {
    const store = storeWith(follower(1, { slot: "C" }));
    store.setBotState({ lastSlot: undefined, lastReconcileAction: "x" });
    expect(store.getBotState()).toStrictEqual({
      threadMode: "unknown",
      updatedAtMs: 2,
      lastReconcileAction: "x",
    });
  });
});

describe("persist", () => {
  test("makes the folders, and writes the members in pi-telegram's order and layout", async () => {
    const file = fileAt(join(scratchFolder(), "é 1", "tmp", "state.json"));
    const store = file.open();
    const runtime = { b: "\ud83d", 2: [1e21, undefined], at: new Date(0) };
    store.setStatusSnapshot({ runtime, diagnostics: undefined });
    store.upsert(follower(1));
    await store.persist();
    const { profileKey: _, ...stored } = store.list()[0];
    const lists = {
      identities: [],
      reservations: [],
      pendingProvisions: [],
      pendingCleanups: [],
      syncObservations: [],
    };
    const head = { version: 1, source: "snapshot", writtenAtMs: NOW_MS, bot: { threadMode: "unknown" } };
    expect(String(file.bytes())).toBe(
      `${JSON.stringify({ ...head, runtime, ...lists, threads: [stored] }, null, 2)}\n`,
    );
  });

  test.skipIf(process.platform === "win32")("leaves the file private", async () => {
    const file = threadFile("clean.json");
    fs.chmodSync(file.path, 0o666);
    await file.open().persist();
    expect(fs.statSync(file.path).mode & 0o777).toBe(0o600);
  });

  test("writes only when something other than the time differs", async () => {
    let nowMs = 0;
    const commitPersist = vi.fn((commit) => (commit(), true));
    const store = threadFile().open({ getNowMs: () => ++nowMs, commitPersist });
    const runtime = { turns: 0 };
    store.setStatusSnapshot({ runtime });
    await store.persist();
    await store.persist();
    store.setBotState({ threadMode: "unknown" });
    await store.persist();
    expect(commitPersist).toHaveBeenCalledTimes(1);
    runtime.turns += 1;
    await store.persist();
    expect(commitPersist).toHaveBeenCalledTimes(2);
  });
});

test("a load sees a write in place of the same size and time", async () => {
  const file = threadFile("clean.json");
  fs.utimesSync(file.path, 1000, 1000);
  const store = await file.loaded();
  file.write(String(file.bytes()).replace("Alder", "Aspen"));
  fs.utimesSync(file.path, 1000, 1000);
  await store.load();
  expect(store.list()[0].threadName).toBe("Aspen");
});

test("nothing that goes in or comes out is shared with the store", async () => {
  function scribbleOn(value) {
    for (const key of Object.keys(value)) {
      if (typeof value[key] === "object") scribbleOn(value[key]);
      value[key] = "scribbled";
    }
  }
  const store = await threadFile("written-by-0.36.10.json").loaded();
  const given = [
    follower(1, { owner: { kind: "leader" } }),
    reservation(2, "Y"),
    provision("p"),
    cleanup("c", 3),
  ];
  const methods = ["upsert", "reserveThread", "upsertPendingProvision", "upsertPendingCleanup"];
  const answers = methods.map((method, at) => store[method](given[at]) ?? {});
  answers.push(store.claimReusableTarget("claimant"), store.renameByTarget(target(41), "Aspen"));
  const read = () => [
    store.getByProfileKey("cwd:/srv/app"),
    store.getActiveByInstanceId("100:a"),
    store.getIdentityByProfileKey("cwd:/srv/app"),
    store.getFollowerRecoveryHintByTarget(target(42)),
    ...everythingIn(store),
  ];
  const before = structuredClone(read());
  scribbleOn([given, answers, read()]);
  expect(read()).toStrictEqual(before);
});

test("its methods work unbound", async () => {
  const file = threadFile("clean.json");
  const { load, refresh, upsert, persist, list } = file.open();
  await load();
  upsert(follower(43));
  await persist();
  await refresh();
  expect([threadIds(list()), file.threadIds()]).toEqual([
    [41, 42, 43],
    [41, 42, 43],
  ]);
});

describe("callbacks", () => {
  test("may read and change the store that calls them", async () => {
    const file = threadFile("clean.json");
    let nextId = 100;
    const reenter = (answer) => {
      store.upsert(follower(nextId));
      expect(threadIds(store.list())).toContain(nextId++);
      return answer;
    };
    const store = file.open({
      getNowMs: () => reenter(NOW_MS),
      canPersist: () => reenter(true),
      commitPersist: (commit) => (reenter(), commit(), reenter(true)),
    });
    await store.load();
    expect(store.markStaleByTarget(target(41))).toBe(true);
    expect(store.renameByTarget(target(42), "Birch").threadName).toBe("Birch");
    expect(store.allocateSlot("manual:new", "A")).toBe("A");
    await store.persist();
    const made = Array.from({ length: nextId - 100 }, (_, index) => 100 + index);
    expect(threadIds(store.list())).toEqual([42, ...made]);
    expect(file.threadIds()).toEqual([42, ...made.slice(0, -2)]);
  });

  test("may look a record up while a persist takes on another writer's file", async () => {
    const file = threadFile();
    const found = [];
    const store = file.open({
      getNowMs: () => (found.push(store.getByProfileKey("manual:inst-42")?.target), store.list(), NOW_MS),
    });
    file.write(fixture("clean.json"));
    await store.persist();
    expect(found).toEqual([undefined, target(42)]);
  });

  test("may start the next persist from inside a commit", async () => {
    const file = threadFile();
    let next;
    const store = file.open({
      commitPersist(commit) {
        next ??= (store.upsert(follower(2)), store.persist());
        commit();
        return true;
      },
    });
    store.upsert(follower(1));
    await store.persist();
    await next;
    expect(file.threadIds()).toEqual([1, 2]);
  });

  describe.for(["path", "getNowMs", "canPersist", "commitPersist"])("that throw: %s", (option) => {
    test.for([new RangeError("no"), "text", undefined])("passes %s on unchanged", async (thrown) => {
      const file = threadFile("clean.json");
      const store = file.open({
        [option]() {
          throw thrown;
        },
      });
      await expect(store.persist()).rejects.toBe(thrown);
      expect(file.names()).toEqual(["state.json"]);
    });
  });
});

describe("wrong arguments", () => {
  const circular = follower(1);
  circular.self = circular;

  test.for([
    ["upsert", undefined],
    ["upsert", { target: target(1) }],
    ["upsert", follower(1, { owner: { kind: "stranger" } })],
    ["upsert", follower(1, { createdAtMs: 1n })],
    ["upsert", follower(1, { status: "acitve" })],
    ["upsert", follower(1, { target: { chatId: 5005, threadId: "1" } })],
    ["reserveThread", { slot: "B" }],
    ["getByProfileKey", 7],
    ["getIdentityByProfileKey", undefined],
    ["forgetIdentityByProfileKey", null],
    ["allocateSlot", {}],
    ["markStaleByTarget", undefined],
    ["renameByTarget", target(41)],
  ])("to %s throw a TypeError and change nothing (%#)", async ([method, argument]) => {
    const store = await threadFile("clean.json").loaded();
    const before = everythingIn(store);
    expect(() => store[method](argument)).toThrow(TypeError);
    expect(everythingIn(store)).toStrictEqual(before);
  });

  test("that contain themselves are an error, and the store still saves", async () => {
    const file = threadFile("clean.json");
    const store = await file.loaded();
    expect(() => store.upsert(circular)).toThrow(Error);
    store.setStatusSnapshot({ runtime: circular });
    await expect(store.persist()).rejects.toThrow(TypeError);
    store.setStatusSnapshot({});
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42]);
  });

  test("for the path fail the first call that needs it", async () => {
    await expect(createTelegramTopicTargetStore({ path: 7 }).load()).rejects.toThrow(TypeError);
  });
});

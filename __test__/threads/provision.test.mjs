import * as threads from "pi-telegram-native/threads";
import { describe, expect, test, vi } from "vitest";
import {
  follower,
  NOW_MS,
  provision,
  recoveryFileOf,
  target,
  threadFile,
  threadIds,
} from "./support/files.mjs";
import { standInHost } from "./support/host.mjs";

async function hostOn(name, ports, options) {
  const file = threadFile(name);
  const store = await file.loaded(options);
  return { file, store, ...standInHost(store, ports) };
}

describe("the provisioner", () => {
  test("saves each stage of a new topic before the next", async () => {
    const stages = [];
    const commitPersist = (commit) => {
      commit();
      const { pendingProvisions, threads } = host.file.json();
      return (
        stages.push([pendingProvisions.map((it) => it.target?.threadId), threads.map((it) => it.status)]) > 0
      );
    };
    const host = await hostOn(undefined, {}, { commitPersist });
    host.callApi.mockImplementationOnce(async () => (stages.push("created"), { message_thread_id: 7 }));
    const result = await host.provision({ preferredSlot: "C" });
    expect(result).toMatchObject({
      target: target(7),
      reused: false,
      record: { slot: "C", threadName: "Cedar" },
    });
    expect(host.callApi.mock.calls).toEqual([
      ["createForumTopic", { chat_id: 5005, name: "Cedar" }, { maxAttempts: 1 }],
    ]);
    expect(stages).toEqual([[[undefined], []], "created", [[7], []], [[7], ["starting"]], [[], ["active"]]]);
  });

  test.for([
    ["its owner's thread", { profileKey: "manual:inst-42" }, 42],
    ["its instance's thread", { instanceId: "inst-41" }, 41],
    ["a thread that nobody has", {}, 43],
  ])("reuses %s", async ([, request, threadId]) => {
    const host = await hostOn("clean.json");
    host.store.upsert(follower(43, { status: "pending", instanceId: undefined }));
    expect(await host.provision(request)).toMatchObject({ target: target(threadId), reused: true });
    expect(host.methodsCalled()).toEqual([]);
  });

  test("gives a returning owner its name and slot, and follows the title template", async () => {
    const host = await hostOn("clean.json");
    host.store.upsert(follower(43, { status: "pending", instanceId: undefined }));
    host.store.markOfflineByInstanceId("inst-42");
    const settings = { claimPendingTargets: false, topicNameTemplate: "{slot}: {threadName}" };
    expect((await host.provision({ profileKey: "manual:inst-42" }, settings)).target).toEqual(target(100));
    expect(host.callApi.mock.calls[0][1].name).toBe("B: Brook");
  });

  test.for(["before", "after"])(
    "forgets an attempt whose first persist failed %s the rename",
    async (when) => {
      const commitPersist = vi.fn((commit) => (commit(), true));
      commitPersist.mockImplementationOnce((commit) => {
        if (when === "after") commit();
        throw "no space";
      });
      const host = await hostOn(undefined, {}, { commitPersist });
      await expect(host.provision()).rejects.toBe("no space");
      expect((await host.provision()).target).toEqual(target(100));
      expect([host.methodsCalled(), host.file.json().pendingProvisions]).toEqual([["createForumTopic"], []]);
    },
  );

  test("forgets an attempt that Telegram refused", async () => {
    const host = await hostOn();
    host.callApi.mockRejectedValueOnce("refused");
    await expect(host.provision()).rejects.toBe("refused");
    expect(host.file.json().pendingProvisions).toEqual([]);
    expect((await host.provision()).reused).toBe(false);
  });

  test.for([
    ["fails in transit", (host) => Promise.reject(new host.CommitUnknown())],
    ["has no thread id", async () => ({})],
  ])("never makes a second topic after an answer that %s", async ([, answer]) => {
    const host = await hostOn();
    host.callApi.mockImplementationOnce(() => answer(host));
    await expect(host.provision()).rejects.toThrow(host.CommitUnknown);
    const restarted = standInHost(await host.file.loaded());
    await expect(restarted.provision()).rejects.toThrow("provisioning remains ambiguous for this instance.");
    expect(restarted.methodsCalled()).toEqual([]);
  });

  const TEN_MINUTES_AGO = NOW_MS - 600_000;

  test.for([
    ["in flight for ten minutes", { startedAtMs: TEN_MINUTES_AGO, leaderEpoch: 0 }, false],
    ["in flight for longer", { startedAtMs: TEN_MINUTES_AGO - 1 }, true],
    ["ambiguous for longer", { startedAtMs: TEN_MINUTES_AGO - 1, status: "ambiguous" }, false],
    ["undated, of this term", { startedAtMs: 0, leaderEpoch: 1 }, false],
    ["undated, of an earlier term", { startedAtMs: 0, leaderEpoch: 0 }, true],
  ])("gives up an attempt that was cut off, but not too soon: %s", async ([, attempt, isGivenUp]) => {
    const host = await hostOn();
    host.store.upsertPendingProvision(provision("cut off", attempt));
    await host.store.persist();
    const outcome = await host.provision().then(
      (it) => it.target,
      (error) => error.message,
    );
    expect([outcome, host.file.json().pendingProvisions.length]).toEqual(
      isGivenUp
        ? [target(100), 0]
        : [`Telegram topic provisioning remains ${attempt.status ?? "in-flight"} for this instance.`, 1],
    );
  });

  test("takes another slot and name when a second writer has taken its own", async () => {
    const first = await hostOn();
    const second = standInHost(await first.file.loaded());
    second.state.nextThreadId = 200;
    await Promise.all([first.provision(), second.provision({ instanceId: "b", profileKey: "manual:b" })]);
    const threads = first.file.json().threads.map(({ slot, threadName }) => `${slot} ${threadName}`);
    expect(threads.sort()).toEqual(["A Atlas", "B Beacon"]);
  });

  test("lists the threads a few times, however many have a name of another slot", async () => {
    const { store } = await hostOn();
    for (let id = 0; id < 600; id++)
      store.upsert(follower(id, { threadName: "Atlas", slot: id ? "B" : "A" }));
    const list = vi.fn(store.list);
    await standInHost({ ...store, list }).provision({ profileKey: "manual:inst-7" });
    expect(list.mock.calls.length).toBeLessThan(5);
  });

  test("hands a topic that was made as the lease was lost to the next leader", async () => {
    const host = await hostOn();
    host.callApi.mockImplementationOnce(async () => ((host.state.epoch = 2), { message_thread_id: 7 }));
    await expect(host.provision()).rejects.toThrow("lost leader ownership (after-createForumTopic).");
    expect([host.file.threadIds(), threadIds(Object.values(recoveryFileOf(host.file).json()))]).toEqual([
      [],
      [7],
    ]);
    const next = standInHost(await host.file.loaded());
    expect(await next.provision()).toMatchObject({ target: target(7), reused: true });
    expect([host.file.threadIds(), host.file.json().pendingProvisions, next.methodsCalled()]).toEqual([
      [7],
      [],
      [],
    ]);
  });

  test("does nothing without the lease", async () => {
    const host = await hostOn();
    host.state.epoch = undefined;
    await expect(host.provision()).rejects.toThrow(
      "Telegram topic provisioning lost leader ownership (start).",
    );
    expect([host.file.names(), host.methodsCalled()]).toEqual([[], []]);
  });

  test("works on any object with the store's methods, and passes on what they throw", async () => {
    class ListStore {
      records = [];
      list = () => this.records;
      listPendingProvisions = () => [provision("p", { target: target(7), slot: "D" })];
      getByProfileKey() {}
      getIdentityByProfileKey() {}
      removePendingProvision() {}
      async persist() {}
      upsert(record) {
        if (this.records.length > 0) throw "full";
        this.records.push(record);
        return record;
      }
    }
    const store = new ListStore();
    expect((await standInHost(store).provision()).record).toEqual(store.records[0]);
    expect(store.records).toMatchObject([{ target: target(7), slot: "D", status: "active" }]);
    await expect(standInHost(store).provision()).rejects.toBe("full");
  });

  test("rejects a request without a key", async () => {
    await expect((await hostOn()).provision({ profileKey: undefined })).rejects.toThrow(TypeError);
  });
});

describe("the renamer", () => {
  async function renamer() {
    const { store, callApi } = await hostOn("clean.json");
    const rename = threads.createTelegramTopicTargetRenamer({
      store,
      callApi,
      topicNameTemplate: "{slot} {threadName}",
    });
    const nameInStore = () => store.list()[1].threadName;
    return {
      callApi,
      nameInStore,
      rename: (threadName) => rename({ target: target(42), threadName, slot: "B" }),
    };
  }

  test("renames the topic and the record", async () => {
    const { callApi, rename } = await renamer();
    expect((await rename(" Birch ")).threadName).toBe("Birch");
    expect(callApi.mock.calls).toEqual([
      ["editForumTopic", { chat_id: 5005, message_thread_id: 42, name: "B Birch" }],
    ]);
  });

  test("does nothing with an invalid name", async () => {
    const { callApi, rename, nameInStore } = await renamer();
    expect([await rename("two words"), callApi.mock.calls, nameInStore()]).toEqual([undefined, [], "Brook"]);
  });

  test("keeps the old name when Telegram refuses", async () => {
    const { callApi, rename, nameInStore } = await renamer();
    callApi.mockRejectedValueOnce("refused");
    await expect(rename("Birch")).rejects.toBe("refused");
    expect(nameInStore()).toBe("Brook");
  });
});

describe("a new leader", () => {
  const phases = (host) => host.events.map((event) => event.phase);

  test("does nothing until a user is paired, and needs no port for that", async () => {
    expect(await threads.provisionOwnBusTopic({ getAllowedUserId: () => undefined })).toBeUndefined();
  });

  test("creates the first topic", async () => {
    const host = await hostOn();
    expect(await host.lead()).toEqual({ target: target(100), slot: "A", threadName: "Atlas", reused: false });
    expect(host.file.json().bot).toMatchObject({
      threadMode: "enabled",
      lastReconcileAction: "leader-topic-created",
    });
    expect(phases(host)).toEqual(["leader-topic-reservation-cleanup-duration", "leader-topic"]);
  });

  test.for([
    ["same-profile", "/srv/app", "1:old"],
    ["same-process", "/srv/other", "900:old"],
  ])("keeps a %s topic", async ([reason, cwd, instanceId]) => {
    const host = await hostOn();
    host.store.upsert(follower(41, { profileKey: `cwd:${cwd}`, instanceId }));
    expect(await host.lead()).toMatchObject({ target: target(41), reused: true });
    expect(phases(host)).toContain(`leader-topic-${reason}-preserve`);
    expect(host.methodsCalled()).toEqual([]);
    expect(host.file.json().threads).toMatchObject([{ owner: { cwd: "/srv/app" }, syncStatus: "open" }]);
  });

  test("has a stranger's topic deleted, and holds its slot back", async () => {
    const host = await hostOn("clean.json");
    const recordThreadReconciliationPlan = vi.fn();
    expect(await host.lead({ cwd: "/srv/other", recordThreadReconciliationPlan })).toMatchObject({
      slot: "C",
    });
    expect(host.methodsCalled()).toEqual(["deleteForumTopic", "createForumTopic"]);
    expect(recordThreadReconciliationPlan.mock.calls.map(([plan]) => threadIds(plan.actions))).toEqual([
      [],
      [41],
    ]);
    const [held] = host.file.json().reservations;
    expect([held.slot, held.expiresAtMs - held.createdAtMs, host.file.threadIds()]).toEqual([
      "A",
      900_000,
      [42, 100],
    ]);
  });

  test("stops when the deletion is not confirmed", async () => {
    const host = await hostOn("clean.json");
    host.callApi.mockRejectedValueOnce(new Error("Too Many Requests"));
    await expect(host.lead({ cwd: "/srv/other" })).rejects.toThrow("topic deletion was not confirmed.");
    expect(host.events).toContainEqual({
      category: "telegram",
      message: "Too Many Requests",
      phase: "delete",
    });
    expect(threadIds(host.store.list())).toEqual([41, 42]);
  });

  test("stops when the lease changes hands during the deletion", async () => {
    const host = await hostOn("clean.json");
    host.callApi.mockImplementationOnce(async () => (host.state.epoch = 2));
    await expect(host.lead({ cwd: "/srv/other" })).rejects.toThrow(
      "ownership changed during topic reconciliation.",
    );
    expect(host.events.at(-1)).toMatchObject({ actionLeaderEpoch: 1, currentLeaderEpoch: 2, threadId: 41 });
    expect([host.methodsCalled(), host.store.listReservations()]).toEqual([["deleteForumTopic"], []]);
  });

  test.for([
    ["takes up its own", {}, 7],
    ["clears a stale", { pid: 0 }, 100],
    ["clears another folder's", { profileKey: "cwd:/srv/other" }, 100],
  ])("%s hand-off", async ([, difference, threadId]) => {
    const host = await hostOn();
    const own = { pid: process.pid, instanceId: "900:old", createdAtMs: NOW_MS, profileKey: "cwd:/srv/app" };
    host.state.handoff = { ...own, target: target(7), slot: "D", threadName: "Dune", ...difference };
    expect((await host.lead()).target).toEqual(target(threadId));
    expect([host.state.handoff, host.file.threadIds()]).toEqual([undefined, [threadId]]);
  });
});

describe("ports", () => {
  test("belong to one binding, so another's error class means nothing", async () => {
    const [first, second] = [await hostOn(), await hostOn()];
    for (const host of [first, second]) {
      host.callApi.mockRejectedValueOnce(new first.CommitUnknown());
      await expect(host.provision()).rejects.toThrow(first.CommitUnknown);
    }
    expect([first, second].map((host) => host.store.listPendingProvisions().length)).toEqual([1, 0]);
  });

  test.for(["reconciler", "leaderSessionHandoff", "TelegramApiCommitUnknownError"])(
    "name a missing %s before anything changes",
    async (port) => {
      const host = await hostOn(undefined, { [port]: undefined });
      const error = await host.lead().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(TypeError);
      expect(error.message).toContain(`${port} port`);
      expect([host.file.names(), host.methodsCalled(), host.store.listPendingProvisions()]).toEqual([
        [],
        [],
        [],
      ]);
    },
  );

  test("are all there before a predecessor's topic is deleted", async () => {
    const host = await hostOn("clean.json", { TelegramApiCommitUnknownError: undefined });
    await expect(host.lead({ cwd: "/srv/other" })).rejects.toThrow(TypeError);
    expect([host.methodsCalled(), host.file.threadIds()]).toEqual([[], [41, 42]]);
  });

  test("are not needed to reuse a thread", async () => {
    const { store, callApi } = await hostOn("clean.json");
    const provide = threads.createTelegramTopicTargetProvisioner({ topicChatId: 5005, store, callApi });
    expect((await provide({ instanceId: "new", profileKey: "manual:inst-42" })).target).toEqual(target(42));
    await expect(provide({ instanceId: "other", profileKey: "manual:other" })).rejects.toThrow(
      /bindTelegramThreads/,
    );
  });
});

import { basename, join } from "node:path";
import { createTelegramTopicTargetRenamer } from "pi-telegram-native/threads";
import { describe, expect, test } from "vitest";
import {
  fileAt,
  fixture,
  follower,
  recoveryFileOf,
  target,
  threadFile,
  threadIds,
} from "./support/files.mjs";
import { standInHost } from "./support/host.mjs";

describe("under a named profile", () => {
  const LEADER_KEY = "profile:work:cwd:/srv/app";
  const FOLLOWER_KEY = "profile:work:manual:inst-42";

  test("an owner keeps its profile through a load and a persist", async () => {
    const file = threadFile("named-profile.json");
    const store = await file.loaded();
    expect(store.getByProfileKey(LEADER_KEY).target).toEqual(target(41));
    expect(store.getByProfileKey("cwd:/srv/app")).toBeUndefined();
    store.upsert(follower(42, { profileKey: FOLLOWER_KEY }));
    await store.persist();
    expect((await file.loaded()).list().map((record) => record.profileKey)).toEqual([
      LEADER_KEY,
      FOLLOWER_KEY,
    ]);
  });

  test.for(["named-profile.json", "clean.json"])(
    "the leader of %s keeps its topic at each restart",
    async (name) => {
      const file = threadFile(name);
      for (const instanceId of ["901:first", "902:second"]) {
        const host = standInHost(file.open());
        const own = await host.lead({ instanceId, telegramProfile: "work" });
        expect(own).toEqual({ target: target(41), slot: "A", threadName: "Alder", reused: true });
        expect(host.methodsCalled()).toEqual([]);
        const owners = file.json().threads.map((thread) => thread.owner);
        expect(owners.filter((owner) => owner.kind === "leader")).toEqual([
          { kind: "leader", cwd: "/srv/app", instanceId, telegramProfile: "work" },
        ]);
      }
    },
  );

  test("the leader is adopted before the reconciler first sees its record", async () => {
    const plannedKeys = [];
    const reconciler = {
      planThreadReconciliation({ records }) {
        plannedKeys.push(records.find((record) => record.target.threadId === 41).profileKey);
        return { actions: [] };
      },
      // This gives the first adoption up again.
      applyThreadReconciliationPlan: () => store.refresh().then(() => ({})),
    };
    const store = threadFile("clean.json").open();
    await standInHost(store, { reconciler }).lead({ telegramProfile: "work" });
    expect(plannedKeys).toEqual([LEADER_KEY, LEADER_KEY]);
  });

  test("a follower adopts its record that has lost the profile", async () => {
    const store = await threadFile("clean.json").loaded();
    const host = standInHost(store);
    const owner = { kind: "manual-follower", instanceId: "inst-42", telegramProfile: "work" };
    const { reused, record } = await host.provision({ profileKey: FOLLOWER_KEY, owner });
    expect(reused).toBe(true);
    expect(record).toMatchObject({
      target: target(42),
      threadName: "Brook",
      slot: "B",
      instanceId: "new",
      owner,
    });
    expect(host.methodsCalled()).toEqual([]);
    expect(threadIds(store.list())).toEqual([41, 42]);
  });

  test("an owner that has a record under its profile leaves the other one alone", async () => {
    const store = await threadFile("clean.json").loaded();
    store.upsert(follower(43, { profileKey: FOLLOWER_KEY }));
    expect((await standInHost(store).provision({ profileKey: FOLLOWER_KEY })).target).toEqual(target(43));
    expect(store.getByProfileKey("manual:inst-42").target).toEqual(target(42));
  });

  test.for([
    ["another folder", "clean.json", { cwd: "/srv/other", telegramProfile: "work" }],
    ["another profile", "named-profile.json", { telegramProfile: "home" }],
  ])("a leader of %s adopts nothing", async ([, name, leader]) => {
    const own = await standInHost(threadFile(name).open()).lead(leader);
    expect(own).toMatchObject({ target: target(100), reused: false });
  });
});

describe("when the path changes", () => {
  async function twoProfiles(options) {
    const home = threadFile("clean.json");
    const work = fileAt(join(home.folder, "state.work.json"));
    const other = work.open();
    other.upsert(follower(70));
    await other.persist();
    const active = { file: home };
    return { home, work, active, store: await home.loaded({ path: () => active.file.path, ...options }) };
  }

  test.for(["load", "refresh", "persist"])(
    "unsaved changes wait for their own profile through a %s",
    async (step) => {
      const { home, work, active, store } = await twoProfiles();
      store.upsert(follower(43));
      active.file = work;
      await store[step]();
      expect(threadIds(store.list())).toEqual([70]);
      await store.persist();
      expect([home.threadIds(), work.threadIds()]).toEqual([[41, 42], [70]]);
      active.file = home;
      await store.persist();
      expect([home.threadIds(), work.threadIds()]).toEqual([[41, 42, 43], [70]]);
    },
  );

  test("a change made after it joins the new file's bindings", async () => {
    const { home, work, active, store } = await twoProfiles();
    active.file = work;
    store.upsert(follower(71));
    await store.persist();
    expect([home.threadIds(), work.threadIds()]).toEqual([
      [41, 42],
      [70, 71],
    ]);
  });

  test("a load that is under way does not fill the new profile", async () => {
    const { home, work, active, store } = await twoProfiles();
    home.write(`${home.bytes()} `);
    const loading = store.load();
    active.file = work;
    store.upsert(follower(71));
    await loading;
    await store.persist();
    expect(work.threadIds()).toEqual([70, 71]);
  });

  test("a persist that is under way ends in the file that it began with", async () => {
    const { home, work, active, store } = await twoProfiles({
      commitPersist(commit) {
        active.file = work;
        store.upsert(follower(71));
        commit();
        return true;
      },
    });
    store.upsert(follower(43));
    await store.persist();
    await store.persist();
    expect([home.threadIds(), work.threadIds()]).toEqual([
      [41, 42, 43],
      [70, 71],
    ]);
  });

  test("a persist saves the profile that was active at the call", async () => {
    const { home, work, active, store } = await twoProfiles();
    const untouched = work.bytes();
    store.upsert(follower(43));
    const persisting = store.persist();
    active.file = work;
    await Promise.all([store.load(), persisting]);
    expect([home.threadIds(), work.bytes(), threadIds(store.list())]).toEqual([
      [41, 42, 43],
      untouched,
      [70],
    ]);
  });

  test.for(["canPersist", "commitPersist"])(
    "the next profile's %s costs this one no change",
    async (fence) => {
      const { home, work, active, store } = await twoProfiles({
        [fence]: (commit) => active.file === home && (commit?.(), true),
      });
      store.upsert(follower(43));
      const persisting = store.persist();
      active.file = work;
      await Promise.allSettled([persisting]);
      expect(home.threadIds()).toEqual([41, 42]);
      active.file = home;
      await store.persist();
      expect(home.threadIds()).toEqual([41, 42, 43]);
    },
  );

  const WRAPPERS = {
    "the store itself": (store) => store,
    "a spread copy": (store) => ({ ...store }),
    "a wrapper that copies arguments and results": (store) =>
      Object.fromEntries(
        Object.entries(store).map(([name, method]) => [
          name,
          (...parameters) => {
            const result = method(...structuredClone(parameters));
            return result instanceof Promise ? result : structuredClone(result);
          },
        ]),
      ),
  };

  describe.for(Object.keys(WRAPPERS))("through %s", (wrapper) => {
    const noEpoch = { getCurrentLeaderEpoch: undefined };

    test.for([
      ["lost leader ownership", {}],
      ["profile changed", noEpoch],
    ])("a topic that was being created is noted for its own profile: %s", async ([message, settings]) => {
      const { home, work, active, store } = await twoProfiles();
      const untouched = work.bytes();
      const host = standInHost(WRAPPERS[wrapper](store));
      host.callApi.mockImplementationOnce(async () => {
        active.file = work;
        host.state.epoch++;
        await store.load();
        return { message_thread_id: 43 };
      });
      await expect(host.provision({}, settings)).rejects.toThrow(message);
      expect(home.names()).not.toContain(basename(recoveryFileOf(work).path));
      expect([work.bytes(), threadIds(store.list())]).toEqual([untouched, [70]]);

      const successor = standInHost(await home.loaded());
      expect(await successor.provision()).toMatchObject({ target: target(43), reused: true });
      expect(successor.methodsCalled()).toEqual([]);
    });

    test("a rename does not reach the same topic id in another profile", async () => {
      const { work, active, store } = await twoProfiles();
      async function callApi() {
        active.file = work;
        await store.load();
      }
      const rename = createTelegramTopicTargetRenamer({ store: WRAPPERS[wrapper](store), callApi });
      await expect(rename({ target: target(70), threadName: "Aspen" })).rejects.toThrow("profile changed");
      expect(store.list()[0].threadName).not.toBe("Aspen");
    });

    test("a provision does not begin on the threads of the profile before", async () => {
      const { work, active, store } = await twoProfiles();
      const host = standInHost(WRAPPERS[wrapper](store));
      active.file = work;
      await expect(host.provision({ profileKey: "manual:inst-42" }, noEpoch)).rejects.toThrow(
        "profile changed",
      );
      await store.persist();
      expect([host.methodsCalled(), work.threadIds()]).toEqual([[], [70]]);
    });

    test.for([
      ["before it plans", 0],
      ["as the reconciler begins", 1],
    ])("a leader leaves the new profile's topics alone when it changes %s", async ([, turn]) => {
      const { work, active, store } = await twoProfiles();
      work.write(fixture("named-profile.json"));
      const { reconciler } = standInHost(store).ports;
      let turns = 0;
      const host = standInHost(WRAPPERS[wrapper](store), {
        reconciler: {
          ...reconciler,
          planThreadReconciliation: (input) =>
            input.previousLeaderCleanup ? reconciler.planThreadReconciliation(input) : { actions: [] },
          async applyThreadReconciliationPlan(plan, effects) {
            if (turns++ === turn) {
              active.file = work;
              await store.load();
            }
            return reconciler.applyThreadReconciliationPlan(plan, effects);
          },
        },
      });
      await expect(host.lead({ cwd: "/srv/other", ...noEpoch })).rejects.toThrow("profile changed");
      expect([host.methodsCalled(), work.bytes()]).toEqual([[], fixture("named-profile.json")]);
    });
  });

  test.for([
    ["load", [41, 42, 44, 43]],
    ["refresh", [41, 42, 44]],
  ])("back in a file that was left unsaved, a %s shows what others have written", async ([step, shown]) => {
    const { home, work, active, store } = await twoProfiles();
    store.upsert(follower(43));
    active.file = work;
    await store.load();
    const other = await home.loaded();
    other.upsert(follower(44));
    await other.persist();
    active.file = home;
    await store[step]();
    expect(threadIds(store.list())).toEqual(shown);
  });

  test("the status snapshot stays behind", async () => {
    const { work, active, store } = await twoProfiles();
    store.setStatusSnapshot({ runtime: { profile: "home" } });
    active.file = work;
    await store.persist();
    expect(work.json()).not.toHaveProperty("runtime");
  });
});

import { describe, expect, test, vi } from "vitest";
import { throwing } from "../../support/errors.mjs";
import { leadingHost, pollingHost, rival, settle, stallNext, useFakeTimers } from "../../support/polling.mjs";
import { ctx, ownersStorage } from "../../support/storages.mjs";

useFakeTimers();

const STARTED = ["start", "availability", "status"];
const DEAD_HERE = { pid: 404, ...ctx };

async function scheduledHost(slot, overrides) {
  const store = ownersStorage();
  store.plant(slot);
  const lock = store.actor(1, { isProcessAlive: (pid) => pid !== 404 });
  const host = pollingHost({ lock, ...overrides }, store);
  await host.polling.onSessionStart({}, ctx);
  return host;
}

test.each([
  ["its own lease", { pid: 1, ...ctx }],
  ["a dead leader in its folder", DEAD_HERE],
  ["its process's runtime before a reload", { pid: 1, ...ctx, instanceId: "old", runtimeGeneration: 1 }],
  ["such a runtime with no folder", { pid: 1, instanceId: "old" }],
])("a session resumes from %s, in the background", async (_, slot) => {
  const { lock, events, takeCalls } = await scheduledHost(slot);
  expect(takeCalls()).toEqual([]);
  await settle();
  expect([takeCalls(), lock.owns()]).toEqual([STARTED, true]);
  expect(events).toStrictEqual([
    {
      category: "lock",
      error: "Telegram auto-start scheduled",
      phase: "auto-start-scheduled",
      mode: "leader",
    },
    { category: "lock", error: "Telegram auto-start completed", phase: "auto-start-complete", durationMs: 0 },
  ]);
});

test.each([
  ["no lease", undefined],
  ["a released lease", { journalPath: "/j" }],
  ["a dead leader in another folder", { pid: 404, cwd: "/other" }],
  ["a dead leader with no folder", { pid: 404 }],
  ["its own process in another folder", { pid: 1, cwd: "/other" }],
  ["a live leader that it cannot follow", { ...rival, ...ctx }],
])("a session does nothing about %s", async (_, slot) => {
  const { store, events, takeCalls } = await scheduledHost(slot);
  await settle();
  expect([takeCalls(), events, store.slot()]).toEqual([[], [], slot]);
});

describe("an auto-start", () => {
  test("yields to a leader that came first", async () => {
    const { store, takeCalls } = await scheduledHost(DEAD_HERE);
    store.plant(rival);
    await settle();
    expect([takeCalls(), store.slot()]).toEqual([[], rival]);
  });

  test("stops the polling before it, if the lease is taken before its timer fires", async () => {
    const { polling, store, takeCalls } = await leadingHost();
    await polling.onSessionStart({}, ctx);
    store.plant(rival);
    await settle();
    expect([takeCalls(), vi.getTimerCount(), store.slot()]).toEqual([["availability", "stop"], 0, rival]);
  });

  test("that fails is rolled back and recorded", async () => {
    const { store, events } = await scheduledHost(DEAD_HERE, { startPolling: throwing("broken") });
    await settle();
    expect([store.slot(), events.at(-1)]).toEqual([
      undefined,
      { category: "lock", error: "broken", phase: "auto-start" },
    ]);
  });

  test.each([
    ["a suspension", ({ polling }) => polling.suspend()],
    ["a stop", ({ polling }) => polling.stop()],
    ["the end of its session", ({ deps }) => (deps.isContextCurrent = () => false)],
  ])("is cancelled by %s", async (_, cancel) => {
    const host = await scheduledHost(DEAD_HERE);
    await Promise.all([cancel(host), settle()]);
    expect([host.deps.startPolling.mock.calls, host.store.slot()]).toEqual([[], DEAD_HERE]);
  });

  test("is replaced by a later one", async () => {
    const { polling, deps } = await scheduledHost(DEAD_HERE);
    const later = { ...ctx, isLater: true };
    await polling.onSessionStart({}, later);
    await settle();
    expect(deps.startPolling.mock.calls).toEqual([[later, {}]]);
  });

  test.each([
    ["then stops polling", () => {}, ["stop"]],
    ["unless a start has taken over", (polling) => polling.start(ctx), STARTED],
  ])("under way is waited for by a suspension, which %s", async (_, interfere, calls) => {
    const { polling, deps, takeCalls } = await scheduledHost(DEAD_HERE);
    const startup = stallNext(deps.startPolling);
    await settle();
    const suspending = polling.suspend();
    await settle();
    expect(takeCalls()).toEqual(["start"]);
    await interfere(polling);
    startup.resolve();
    await suspending;
    expect(takeCalls()).toEqual(calls);
  });

  test("waits for the stop that a lost lease began", async () => {
    const { polling, deps, store, takeCalls } = await leadingHost();
    const teardown = stallNext(deps.stopPolling);
    store.plant({ pid: 1, instanceId: "old" });
    await vi.advanceTimersByTimeAsync(1000);
    await polling.onSessionStart({}, ctx);
    await settle();
    expect(takeCalls()).toEqual(["availability", "stop"]);
    teardown.resolve();
    await settle();
    expect(takeCalls()).toEqual(STARTED);
  });
});

describe("an auto-start that a start overtook", () => {
  test("still runs if that start came to nothing", async () => {
    const { polling, lock, takeCalls } = await scheduledHost(DEAD_HERE);
    expect((await polling.start(ctx, { election: {} })).ok).toBe(false);
    await settle();
    expect([takeCalls(), lock.owns()]).toEqual([STARTED, true]);
  });

  test("does not run if the lease is held", async () => {
    const { polling, takeCalls } = await scheduledHost(DEAD_HERE);
    await polling.start(ctx);
    await settle();
    expect(takeCalls()).toEqual(STARTED);
  });

  test("still runs if that start has lost the lease since", async () => {
    const { polling, store, lock } = await scheduledHost(DEAD_HERE);
    await polling.start(ctx);
    store.plant(DEAD_HERE);
    await settle();
    expect(lock.owns()).toBe(true);
  });

  test("does not run while a start-up is in flight", async () => {
    const { polling, store, deps } = await scheduledHost(DEAD_HERE);
    stallNext(deps.startPolling);
    void polling.start(ctx);
    store.plant(DEAD_HERE);
    await settle();
    expect([deps.startPolling.mock.calls.length, store.slot()]).toEqual([1, DEAD_HERE]);
  });

  test("does not run if a suspension overtook it too", async () => {
    const { polling, store } = await scheduledHost(DEAD_HERE);
    await Promise.all([polling.suspend(), polling.start(ctx, { election: {} }), settle()]);
    expect(store.slot()).toEqual(DEAD_HERE);
  });
});

describe("a host that can restore followers", () => {
  test.each([
    [true, ["availability", "status"], "bus", "follower-auto-connect"],
    [false, [], "lock", "follower-auto-connect-unavailable"],
  ])("rejoins a live leader (restored: %s) and never polls", async (restored, calls, category, phase) => {
    const restoreFollowerWithOwner = vi.fn(async () => restored);
    const { store, events, takeCalls } = await scheduledHost(rival, { restoreFollowerWithOwner });
    await settle();
    expect([takeCalls(), store.slot(), restoreFollowerWithOwner.mock.calls]).toEqual([
      calls,
      rival,
      [[ctx, rival]],
    ]);
    expect(events).toMatchObject([{ mode: "follower-restore" }, { category, phase }]);
  });

  test("leaves the registration to a start that came later", async () => {
    const follower = { restoreFollowerWithOwner: vi.fn(), registerFollowerWithOwner: () => true };
    const { polling } = await scheduledHost(rival, follower);
    expect((await polling.start(ctx)).ok).toBe(true);
    await settle();
    expect(follower.restoreFollowerWithOwner).not.toHaveBeenCalled();
  });

  test("undoes a restore that ends during a suspension", async () => {
    const follower = { restoreFollowerWithOwner: vi.fn(), stopFollowerRegistration: vi.fn() };
    const restore = stallNext(follower.restoreFollowerWithOwner);
    const { polling, takeCalls } = await scheduledHost(rival, follower);
    await settle();
    const suspending = polling.suspend();
    follower.stopFollowerRegistration.mockClear();
    restore.resolve(true);
    await suspending;
    expect(follower.stopFollowerRegistration).toHaveBeenCalledOnce();
    expect([takeCalls(), polling.isSuspended()]).toEqual([["stop"], true]);
  });
});

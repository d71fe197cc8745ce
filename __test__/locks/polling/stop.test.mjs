import { describe, expect, test, vi } from "vitest";
import { leadingHost, pollingHost, rival, settle, stallNext, useFakeTimers } from "../../support/polling.mjs";
import { ctx, ownersStorage } from "../../support/storages.mjs";

useFakeTimers();

const DISCONNECTED = "Telegram bridge disconnected.";
const SUPERSEDED = "Telegram disconnect was superseded by a new connection.";

describe("stop", () => {
  test.each([
    [true, "Telegram bridge is active in another Pi instance (pid 77, cwd /srv/rival)."],
    [false, "Removed stale Telegram bridge lock (pid 77, cwd /srv/rival)."],
  ])("names another owner (alive: %s), and leaves its entry", async (isAlive, message) => {
    const store = ownersStorage();
    store.plant(rival);
    const stopFollowerRegistration = vi.fn();
    const lock = store.actor(1, { isProcessAlive: () => isAlive });
    const { polling } = pollingHost({ lock, stopFollowerRegistration }, store);
    expect([await polling.stop(), store.slot()]).toEqual([message, rival]);
    expect(polling.stopFollowerRegistration).toBe(stopFollowerRegistration);
    expect(stopFollowerRegistration).toHaveBeenCalledOnce();
  });

  describe.each([
    ["a start", (polling) => polling.start(ctx)],
    ["an auto-start", (polling) => polling.onSessionStart({}, ctx)],
  ])("is superseded by %s", (_, overtake) => {
    test("while it is stopping", async () => {
      const { polling, deps, lock } = await leadingHost();
      const stall = stallNext(deps.stopPolling);
      const stopping = polling.stop();
      await overtake(polling);
      stall.resolve();
      await expect(stopping).rejects.toThrow(SUPERSEDED);
      await settle();
      expect([lock.owns(), polling.captureTransportAuthority(ctx)()]).toEqual([true, true]);
    });

    test("after it was captured", async () => {
      const { polling, deps } = await leadingHost();
      const { isCurrent, stop } = polling.captureStop();
      expect(isCurrent()).toBe(true);
      await overtake(polling);
      await expect(stop()).rejects.toThrow(SUPERSEDED);
      expect([isCurrent(), deps.stopPolling.mock.calls]).toEqual([false, []]);
    });
  });

  test.each(["suspend", "stop"])("is not superseded by a %s", async (method) => {
    const { polling, deps, store } = await leadingHost();
    const captured = polling.captureStop();
    const stall = stallNext(deps.stopPolling);
    const stopping = polling.stop();
    await polling[method]();
    stall.resolve();
    expect([await stopping, store.slot(), await captured.stop()]).toEqual([
      DISCONNECTED,
      undefined,
      DISCONNECTED,
    ]);
  });
});

describe("suspend", () => {
  test("stops polling and the timers, keeps the lease, and is certified until the next start", async () => {
    const { polling, lock, takeCalls } = await leadingHost();
    const suspending = polling.suspend();
    expect([pollingHost().polling.isSuspended(), polling.isSuspended()]).toEqual([false, false]);
    await suspending;
    expect([polling.isSuspended(), takeCalls(), lock.owns(), vi.getTimerCount()]).toEqual([
      true,
      ["stop"],
      true,
      0,
    ]);
    await polling.start(ctx);
    expect(polling.isSuspended()).toBe(false);
  });

  test.each([
    ["fails", (_, stall) => stall.reject("stuck")],
    ["is overtaken by a start", (polling) => polling.start(ctx)],
    ["overlaps another", (polling) => polling.suspend()],
  ])("is not certified if it %s", async (_, disturb) => {
    const { polling, deps } = await leadingHost();
    const stall = stallNext(deps.stopPolling);
    const suspending = Promise.allSettled([polling.suspend()]);
    await disturb(polling, stall);
    stall.resolve();
    await suspending;
    expect(polling.isSuspended()).toBe(false);
    await polling.suspend();
    expect(polling.isSuspended()).toBe(true);
  });

  test.each([
    ["has ended", false],
    ["is under way", true],
  ])("that stops polling after a later start-up %s has it started again", async (_, isUnderWay) => {
    const { polling, deps } = await leadingHost();
    const [stall, startup] = [deps.stopPolling, deps.startPolling].map(stallNext);
    const options = { forceFreshLeaderThread: true };
    const pending = [polling.suspend(), polling.start(ctx, options)];
    for (const step of isUnderWay ? [stall, startup] : [startup, stall]) {
      await settle();
      step.resolve();
    }
    await Promise.all([...pending, settle()]);
    expect(deps.startPolling.mock.calls.slice(1)).toEqual([
      [ctx, options],
      [ctx, {}],
    ]);
    expect(vi.getTimerCount()).toBe(2);
  });

  test("is not certified if a start-up outlasted it", async () => {
    const { polling, deps } = pollingHost();
    const startup = stallNext(deps.startPolling);
    const starting = polling.start(ctx);
    await settle();
    await polling.suspend();
    startup.resolve();
    await starting;
    expect(polling.isSuspended()).toBe(false);
  });
});

describe("a captured transport authority", () => {
  test("is given only for the context that is polling, and outlasts heartbeats", async () => {
    const { polling, lock } = pollingHost();
    lock.acquire(ctx);
    expect(polling.captureTransportAuthority(ctx)).toBeUndefined();
    await polling.start(ctx);
    const holds = polling.captureTransportAuthority(ctx);
    await vi.advanceTimersByTimeAsync(4000);
    expect([holds(), polling.captureTransportAuthority({ ...ctx })]).toEqual([true, undefined]);
  });

  test.each([
    ["a suspension", ({ polling }) => polling.suspend()],
    ["a restart", ({ polling }) => polling.start(ctx)],
    ["a conflict", ({ polling }) => polling.onPersistentConflict(ctx, 1)],
    ["a loss that no timer has seen yet", ({ store }) => store.plant(rival)],
    ["the end of its session", ({ deps }) => (deps.isContextCurrent = () => false)],
  ])("ends with %s", async (_, change) => {
    const host = await leadingHost();
    const holds = host.polling.captureTransportAuthority(ctx);
    await change(host);
    expect(holds()).toBe(false);
  });
});

describe("a persistent conflict", () => {
  const COMPETING = "Telegram transport stopped: competing getUpdates client or ownership mismatch.";
  const LOST = "Telegram transport stopped: local ownership lost; check for another Pi instance.";
  const cleanupErrors = [expect.stringMatching(/^SyntaxError: /)];

  test.each([
    ["owned", () => {}, { error: COMPETING }, /^{}/],
    ["lost", ({ store }) => store.plant(rival), { error: LOST }, /rival/],
    ["unverifiable", ({ store }) => store.write("{"), { error: COMPETING, cleanupErrors }, /^{$/],
    [
      "owned",
      ({ deps }) => deps.stopPolling.mockImplementation(() => Promise.reject("stuck")),
      { error: COMPETING, cleanupErrors: ["stuck"] },
      /^{}/,
    ],
  ])("gives up a lease that is %s, and reports once (%#)", async (ownership, prepare, report, text) => {
    const host = await leadingHost({ transportMonitor: { start() {}, stop: vi.fn() } });
    const { polling, deps, events, lock, store } = host;
    prepare(host);
    const conflict = polling.onPersistentConflict(ctx, 10);
    expect([lock.owns(), host.takeCalls(), vi.getTimerCount()]).toEqual([false, ["availability"], 0]);
    await Promise.all([conflict, polling.onPersistentConflict(ctx, 11)]);
    await polling.onPersistentConflict(ctx, 12);
    expect(events).toStrictEqual([
      { category: "polling", phase: "persistent-conflict", count: 10, ownership, ...report },
    ]);
    for (const call of [deps.stopPolling, deps.transportMonitor.stop]) expect(call).toHaveBeenCalledOnce();
    expect([host.takeCalls().at(-1), store.text()]).toEqual(["status", expect.stringMatching(text)]);
  });

  test.each([
    ["another context is ignored", undefined, { ...ctx }, true],
    ["another context of the current session counts", () => true, { ...ctx }, false],
    ["a session that has ended is ignored", () => false, ctx, true],
  ])("from %s", async (_, isContextCurrent, context, owns) => {
    const { polling, deps, lock } = await leadingHost();
    deps.isContextCurrent = isContextCurrent;
    await polling.onPersistentConflict(context, 1);
    expect(lock.owns()).toBe(owns);
  });

  test.each([
    ["goes ahead afterwards", () => {}, true],
    ["is cancelled by a suspension", ({ polling }) => polling.suspend(), false],
    ["is cancelled by a stop", ({ polling }) => polling.stop(), false],
    ["is cancelled by the end of its session", ({ deps }) => (deps.isContextCurrent = () => false), false],
  ])("holds up a reconnect, which %s", async (_, interfere, connects) => {
    const host = await leadingHost();
    const { polling, deps, store } = host;
    const teardown = stallNext(deps.stopPolling);
    const pending = [polling.onPersistentConflict(ctx, 1), polling.start(ctx), interfere(host)];
    await settle();
    expect(store.slot()).toBeUndefined();
    teardown.resolve();
    const [, reconnect] = await Promise.all(pending);
    expect([reconnect.ok, host.lock.owns()]).toEqual([connects, connects]);
    expect(deps.stopPolling).toHaveBeenCalledOnce();
  });
});

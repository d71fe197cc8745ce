import { describe, expect, test, vi } from "vitest";
import { throwing } from "../../support/errors.mjs";
import { leadingHost, pollingHost, rival, settle, useFakeTimers } from "../../support/polling.mjs";
import { runInProcess } from "../../support/scripts.mjs";
import { ctx, ownersStorage, storages } from "../../support/storages.mjs";

useFakeTimers();

const NEVER = 1e9;
const STOOD_DOWN = ["availability", "stop"];
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

test("the lease is checked each second and renewed every other, on JavaScript's clock", async () => {
  const { lock, store } = await leadingHost();
  const [owns, startedAt] = [vi.spyOn(lock, "owns"), Date.now()];
  await pass(5999);
  expect([owns.mock.calls.length, store.slot().heartbeatMs]).toEqual([5, startedAt + 4000]);
});

test("the timers do not read a context that has since gone stale", async () => {
  const { polling, events, store } = pollingHost();
  const context = { ...ctx };
  await polling.start(context);
  Object.defineProperty(context, "cwd", { get: throwing("stale") });
  store.plant(rival);
  await pass(2000);
  expect([events, vi.getTimerCount()]).toEqual([[], 0]);
});

test("the timers do not keep a process alive", () => {
  const result = runInProcess((locks, options) => {
    const nothing = async () => {};
    const host = {
      hasBotToken: () => true,
      startPolling: nothing,
      stopPolling: nothing,
      updateStatus: nothing,
    };
    const lock = locks.createTelegramLockRuntime(options);
    return locks.createTelegramLockedPollingRuntime({ ...host, lock }).start({ cwd: "/" });
  }, ownersStorage().options);
  expect(result.ok).toBe(true);
});

describe.each(storages)("on %s", (_, createStorage) => {
  describe.each([
    ["check", { ownershipCheckMs: 10, ownershipRefreshMs: NEVER }],
    ["refresh", { ownershipCheckMs: NEVER, ownershipRefreshMs: 10 }],
  ])("the %s timer", (phase, intervals) => {
    test("stops polling at once on a definite loss, and records no event", async () => {
      const transportMonitor = { start() {}, stop: vi.fn() };
      const { store, events, takeCalls } = await leadingHost(
        { ...intervals, transportMonitor },
        createStorage(),
      );
      store.plant(rival);
      await pass(10);
      expect([takeCalls(), events, vi.getTimerCount(), store.slot()]).toEqual([STOOD_DOWN, [], 0, rival]);
      expect(transportMonitor.stop).toHaveBeenCalledOnce();
    });

    test("tolerates two failures in a row, any number of times, and stops at the third", async () => {
      const { store, events, takeCalls } = await leadingHost(intervals, createStorage());
      const whole = store.text();
      for (const [text, ms] of [
        ["{", 20],
        [whole, 10],
        ["{", 20],
      ]) {
        store.write(text);
        await pass(ms);
      }
      expect(takeCalls()).toEqual([]);
      await pass(10);
      expect([takeCalls(), vi.getTimerCount()]).toEqual([STOOD_DOWN, 0]);
      expect(events).toEqual(
        Array.from({ length: 5 }, () => ({ category: "lock", error: expect.any(Error), phase })),
      );
    });
  });
});

test("the two timers count their failures separately", async () => {
  const { store, phases, takeCalls } = await leadingHost({ ownershipCheckMs: 10, ownershipRefreshMs: 11 });
  store.write("{");
  await pass(29);
  expect([phases(), takeCalls()]).toEqual([["check", "refresh", "check", "refresh"], []]);
  await pass(1);
  expect(takeCalls()).toEqual(STOOD_DOWN);
});

test("good checks do not excuse a lease that cannot be renewed", async () => {
  const { lock, phases, takeCalls } = await leadingHost();
  lock.refresh = throwing(new Error("Timed out"));
  await pass(6000);
  expect([phases(), takeCalls()]).toEqual([["refresh", "refresh", "refresh"], STOOD_DOWN]);
});

test("a false owns that refresh contradicts is no loss and no failure", async () => {
  const { lock, events, takeCalls } = await leadingHost();
  lock.owns = () => false;
  await pass(10_000);
  expect([events, takeCalls()]).toEqual([[], []]);
});

test("a new start forgets the failures before it", async () => {
  const { polling, store, deps } = await leadingHost();
  const whole = store.text();
  for (let round = 0; round < 2; round++) {
    store.write("{");
    await pass(2000);
    store.write(whole);
    await polling.start(ctx);
  }
  expect([deps.stopPolling.mock.calls, vi.getTimerCount()]).toEqual([[], 2]);
});

test("a host that throws when it hears of a loss is stopped all the same", async () => {
  const { store, deps, events, takeCalls } = await leadingHost();
  deps.onTransportAvailabilityChanged = throwing("stale");
  store.plant(rival);
  await pass(1000);
  expect([takeCalls(), events]).toEqual([
    ["stop"],
    [{ category: "lock", error: "stale", phase: "ownership-loss" }],
  ]);
});

test("a stop that fails after a loss is recorded, not thrown", async () => {
  const { store, deps, events } = await leadingHost();
  deps.stopPolling.mockRejectedValueOnce("stuck");
  store.plant(rival);
  await pass(1000);
  await settle();
  expect(events).toEqual([{ category: "lock", error: "stuck", phase: "ownership-loss" }]);
});

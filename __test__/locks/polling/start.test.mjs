import { resetDamagedTelegramRuntimeState, TelegramRuntimeStateError } from "pi-telegram-native/locks";
import { describe, expect, test, vi } from "vitest";
import { throwing } from "../../support/errors.mjs";
import { pollingHost, rival, settle, stallNext, useFakeTimers } from "../../support/polling.mjs";
import { ctx, ownersStorage, stateStorage, storages } from "../../support/storages.mjs";

useFakeTimers();

const OWNER = "pid 77, cwd /srv/rival";
const ELSEWHERE = `Telegram bridge is active in another Pi instance (${OWNER})`;
const CONNECTED = { ok: true, message: "Telegram bridge connected." };
const failed = (message) => ({ ok: false, canTakeover: false, message });
const CANCELLED = failed("Telegram polling startup was cancelled or superseded.");
const NOT_HELD = failed("Telegram leadership election could not be held.");
const LEADERSHIP_CHANGED = failed("Telegram leadership changed during polling startup.");

function blockedHost(overrides) {
  const host = pollingHost(overrides);
  host.store.plant(rival);
  return host;
}

test.each(storages)(
  "on %s, polling runs from the lease being taken until it is released",
  async (_, create) => {
    const transportMonitor = { start: vi.fn(), stop: vi.fn() };
    const { polling, lock, deps, takeCalls } = pollingHost({ transportMonitor }, create());
    const options = { requestedThreadName: "Ash", onAcquired: vi.fn(() => [lock.owns(), takeCalls()]) };
    expect(await polling.start(ctx, options)).toStrictEqual(CONNECTED);
    expect(options.onAcquired).toHaveReturnedWith([true, []]);
    expect(deps.startPolling).toHaveBeenCalledWith(ctx, options);
    expect([takeCalls(), transportMonitor.start.mock.calls]).toEqual([
      ["start", "availability", "status"],
      [[ctx]],
    ]);
    expect(await polling.stop()).toBe("Telegram bridge disconnected.");
    expect([takeCalls(), lock.getState().kind, vi.getTimerCount()]).toEqual([
      ["stop", "availability"],
      "inactive",
      0,
    ]);
    expect(transportMonitor.stop).toHaveBeenCalledOnce();
  },
);

test.each([
  [{ hasBotToken: () => false }, { ok: false, message: "Telegram bot is not configured." }],
  [
    { hasBotToken: () => false, getBotTokenDiagnostic: () => "Unset." },
    { ok: false, message: "Unset." },
  ],
  [
    { canStartPolling: () => false },
    { ok: false, message: "Telegram polling is unavailable in this Pi run mode." },
  ],
  [
    { canStartPolling: () => false, formatStartBlockedMessage: ({ cwd }) => cwd },
    { ok: false, message: ctx.cwd },
  ],
  [{ isContextCurrent: () => false }, CANCELLED],
])("a host that is not ready takes no lease, and does not auto-start (%#)", async (overrides, result) => {
  const { polling, store, takeCalls, events } = pollingHost(overrides);
  expect([await polling.start(ctx), store.text()]).toStrictEqual([result, undefined]);
  store.plant({ pid: 1 });
  await polling.onSessionStart({}, ctx);
  await settle();
  expect([takeCalls(), events]).toEqual([[], []]);
});

describe("with another owner", () => {
  test("a forced start replaces only the owner that refused the last one", async () => {
    const { polling, store } = blockedHost();
    const offer = { ok: false, canTakeover: true, owner: OWNER, message: `${ELSEWHERE}.` };
    expect(await polling.start(ctx, { force: true })).toStrictEqual(offer);
    store.plant({ ...rival, leaderEpoch: "next" });
    expect(await polling.start(ctx, { force: true })).toStrictEqual(offer);
    expect(await polling.start(ctx, { force: true })).toStrictEqual(CONNECTED);
  });

  test("a dead one is replaced, and the message says so", async () => {
    const store = ownersStorage();
    store.plant(rival);
    const { polling } = pollingHost({ lock: store.actor(1, { isProcessAlive: () => false }) }, store);
    expect((await polling.start(ctx)).message).toBe("Telegram bridge connected. Replaced stale lock.");
  });

  test("a reload takes over without asking, and the old runtime cannot take it back", async () => {
    const old = pollingHost();
    await old.polling.start(ctx);
    const reloaded = pollingHost({}, old.store);
    expect(await reloaded.polling.start(ctx)).toEqual(CONNECTED);
    expect([(await old.polling.start(ctx)).ok, reloaded.lock.owns()]).toEqual([false, true]);
  });

  test("the host follows it if it can", async () => {
    const registerFollowerWithOwner = vi.fn(async () => true);
    const { polling, takeCalls } = blockedHost({ registerFollowerWithOwner });
    expect([await polling.start(ctx), takeCalls()]).toStrictEqual([
      { ok: true, canTakeover: false },
      ["status"],
    ]);
    expect(registerFollowerWithOwner).toHaveBeenCalledWith(ctx, rival);
  });

  test("a takeover is offered if following does not apply", async () => {
    const { polling } = blockedHost({ registerFollowerWithOwner() {} });
    expect(await polling.start(ctx)).toMatchObject({ canTakeover: true });
  });

  const unreachable = (cause) =>
    `live owner / unreachable bus endpoint after bounded retries (${cause}); wait briefly for owner recovery, ` +
    "then retry /telegram-connect. Do not force takeover while the owner remains live";

  test.each([
    [() => false, "not registered", []],
    [throwing("XENOENT"), "XENOENT", ["follower-register"]],
    [throwing(new Error("(ECONNREFUSED)")), unreachable("(ECONNREFUSED)"), ["follower-register"]],
  ])("none is offered if following fails (%#)", async (registerFollowerWithOwner, reason, recorded) => {
    const { polling, phases } = blockedHost({ registerFollowerWithOwner });
    const refusal = { ...failed(`${ELSEWHERE}; follower registration failed: ${reason}.`), owner: OWNER };
    expect([await polling.start(ctx), phases()]).toStrictEqual([refusal, recorded]);
  });

  test("a registration that ends after a suspension is cancelled", async () => {
    const { polling, deps } = blockedHost({ registerFollowerWithOwner: vi.fn() });
    const registration = stallNext(deps.registerFollowerWithOwner);
    const starting = polling.start(ctx);
    await polling.suspend();
    registration.resolve(true);
    expect(await starting).toStrictEqual(CANCELLED);
  });

  test.each([
    [["suspend"], 1],
    [["start", "suspend"], 1],
    [["suspend", "start"], 0],
  ])("a registration that ends after %j is stopped %i times", async (calls, stops) => {
    const stopFollowerRegistration = vi.fn();
    const registerFollowerWithOwner = vi.fn(async () => true);
    const { polling } = blockedHost({ registerFollowerWithOwner, stopFollowerRegistration });
    const registration = stallNext(registerFollowerWithOwner);
    const starting = polling.start(ctx);
    for (const call of calls) await polling[call](ctx);
    stopFollowerRegistration.mockClear();
    registration.resolve(true);
    await starting;
    expect(stopFollowerRegistration).toHaveBeenCalledTimes(stops);
  });

  test.each(["registerFollowerWithOwner", "restoreFollowerWithOwner"])(
    "%s is passed through",
    async (name) => {
      expect(pollingHost().polling).toHaveProperty(name, undefined);
      const { polling, takeCalls } = pollingHost({ [name]: vi.fn().mockResolvedValueOnce(true) });
      const answers = [await polling[name](ctx, rival), await polling[name](ctx, rival)];
      expect([answers, takeCalls()]).toEqual([[true, false], ["status"]]);
    },
  );
});

describe("an election", () => {
  test("is lost to a live owner, without following it", async () => {
    const { polling } = blockedHost({ registerFollowerWithOwner: expect.unreachable });
    const lost = { ...failed("Telegram leadership election lost to another live owner."), owner: OWNER };
    expect(await polling.start(ctx, { election: { expectedOwner: rival } })).toStrictEqual(lost);
  });

  test("is lost on a malformed owners.json, with an event, where a plain start rejects", async () => {
    const { polling, store, events } = pollingHost();
    store.write("{");
    expect(await polling.start(ctx, { election: {} })).toMatchObject({ ok: false, canTakeover: false });
    expect(events).toEqual([{ category: "lock", error: expect.any(SyntaxError), phase: "election" }]);
    await expect(polling.start(ctx)).rejects.toThrow(SyntaxError);
    expect(store.text()).toBe("{");
  });

  test("is lost, with the lease given back, when the winner cannot take its thread along", async () => {
    const { polling, lock, events, takeCalls } = pollingHost();
    const onAcquired = throwing("the thread file is damaged");
    expect(await polling.start(ctx, { election: {}, onAcquired })).toEqual(NOT_HELD);
    expect(events).toEqual([{ category: "lock", error: "the thread file is damaged", phase: "election" }]);
    expect([lock.getState().kind, takeCalls()]).toEqual(["inactive", ["stop", "availability"]]);
  });

  test("is won even if the host then fails to show it", async () => {
    const { polling, lock, events } = pollingHost({ updateStatus: throwing("no screen") });
    expect([await polling.start(ctx, { election: {} }), lock.owns()]).toEqual([CONNECTED, true]);
    expect(events).toEqual([{ category: "lock", error: "no screen", phase: "election" }]);
  });

  test("is lost, with the lease given back, when polling fails to start", async () => {
    const { polling, lock, events } = pollingHost({ startPolling: throwing("unauthorized") });
    expect(await polling.start(ctx, { election: {} })).toEqual(NOT_HELD);
    expect(events).toEqual([{ category: "lock", error: "unauthorized", phase: "election" }]);
    expect([lock.getState().kind, vi.getTimerCount()]).toEqual(["inactive", 0]);
  });
});

describe("damaged version-2 state", () => {
  function damagedHost() {
    const store = stateStorage();
    store.write("{");
    return pollingHost({ resetDamagedState: () => resetDamagedTelegramRuntimeState(store.path) }, store);
  }

  test("is reset by a start, once, with an event", async () => {
    const { polling, events } = damagedHost();
    expect([await polling.start(ctx), await polling.start(ctx)]).toEqual([CONNECTED, CONNECTED]);
    const error = new Error(
      "Damaged Telegram runtime state was reset; previous runtime continuity was discarded.",
    );
    expect(events).toEqual([{ category: "lock", error, phase: "state-reset" }]);
  });

  test("is left alone by an election, which rejects, and by a session's start", async () => {
    const { polling, store } = damagedHost();
    await expect(polling.start(ctx, { election: {} })).rejects.toThrow(TelegramRuntimeStateError);
    await polling.onSessionStart({}, ctx);
    await settle();
    expect(store.text()).toBe("{");
  });

  test("whose reset fails is recorded, and the start goes on", async () => {
    const { polling, events } = pollingHost({ resetDamagedState: throwing("denied") });
    expect(await polling.start(ctx)).toEqual(CONNECTED);
    expect(events).toEqual([{ category: "lock", error: "denied", phase: "state-reset" }]);
  });
});

describe("a start-up", () => {
  async function stalledHost(overrides) {
    const host = pollingHost(overrides);
    const startup = stallNext(host.deps.startPolling);
    const starting = host.polling.start(ctx);
    await settle();
    host.takeCalls();
    return { ...host, startup, starting };
  }

  test("that fails is rolled back, even if stopping fails too", async () => {
    const { startup, starting, store, events, takeCalls } = await stalledHost({
      stopPolling: throwing("stuck"),
    });
    startup.reject("broken");
    await expect(starting).rejects.toBe("broken");
    expect([store.slot(), takeCalls(), vi.getTimerCount()]).toEqual([undefined, ["availability"], 0]);
    expect(events).toEqual([{ category: "lock", error: "stuck", phase: "startup-rollback" }]);
  });

  test("that is slow keeps the lease fresh", async () => {
    const { store } = await stalledHost();
    await vi.advanceTimersByTimeAsync(20_000);
    expect(store.slot().heartbeatMs).toBe(Date.now());
  });

  test("does not begin if the first refresh finds the lease gone", async () => {
    const { polling, lock, takeCalls } = pollingHost();
    lock.refresh = () => false;
    expect([await polling.start(ctx), takeCalls(), vi.getTimerCount()]).toStrictEqual([
      LEADERSHIP_CHANGED,
      [],
      0,
    ]);
  });

  test.each([
    [0, ["stop", "availability"]],
    [1000, ["availability", "stop", "stop", "availability"]],
  ])("that ends %i ms after the lease was lost stops what it started", async (ms, calls) => {
    const { startup, starting, store, takeCalls } = await stalledHost();
    store.plant(rival);
    await vi.advanceTimersByTimeAsync(ms);
    startup.resolve();
    expect([await starting, takeCalls(), store.slot()]).toStrictEqual([LEADERSHIP_CHANGED, calls, rival]);
  });

  describe.each(["resolve", "reject"])("that is cancelled and then %ss", (ending) => {
    test.each([
      ["stops polling again after a stop", ["stop"], ["stop"], false],
      ["stops polling again after a suspension", ["suspend"], ["stop"], true],
      ["leaves its successor alone", ["stop", "start"], [], true],
    ])("%s", async (_, steps, calls, owns) => {
      const { polling, lock, startup, starting, takeCalls, events } = await stalledHost();
      for (const step of steps) await polling[step](ctx);
      takeCalls();
      startup[ending]("broken");
      expect([await starting, takeCalls(), lock.owns()]).toStrictEqual([CANCELLED, calls, owns]);
      const recorded = { category: "lock", error: "broken", phase: "cancelled-start" };
      expect(events).toEqual(ending === "reject" ? [recorded] : []);
    });
  });

  test.each([
    ["was refused", ({ store }) => store.plant(rival), ["stop", "availability"]],
    ["failed", ({ deps }) => deps.startPolling.mockRejectedValueOnce("broken"), ["stop"]],
  ])("whose successor %s does not go on polling without the lease", async (_, doom, calls) => {
    const host = await stalledHost();
    doom(host);
    await Promise.allSettled([host.polling.start(ctx)]);
    host.takeCalls();
    host.startup.resolve();
    expect([await host.starting, host.takeCalls()]).toStrictEqual([CANCELLED, calls]);
  });

  test("that a conflict cancels does not disturb the start that waits behind it", async () => {
    const { polling, lock, deps, startup, starting, takeCalls } = await stalledHost();
    const teardown = stallNext(deps.stopPolling);
    const pending = [polling.onPersistentConflict(ctx, 1), polling.start(ctx)];
    startup.resolve();
    await starting;
    teardown.resolve();
    await Promise.all(pending);
    expect([takeCalls().slice(-3), lock.owns()]).toEqual([["start", "availability", "status"], true]);
  });

  test("whose session ends in onAcquired stops renewing the lease, and keeps it for the next", async () => {
    const { polling, deps, lock, takeCalls } = pollingHost();
    const onAcquired = () => void (deps.isContextCurrent = () => false);
    expect(await polling.start(ctx, { onAcquired })).toStrictEqual(CANCELLED);
    expect([takeCalls(), vi.getTimerCount(), lock.owns()]).toEqual([["stop"], 0, true]);
  });

  test("that loses the lease in onAcquired never starts polling", async () => {
    const { polling, deps, store } = pollingHost();
    const onAcquired = () => (store.plant(rival), vi.advanceTimersByTime(1000));
    expect(await polling.start(ctx, { onAcquired })).toStrictEqual(LEADERSHIP_CHANGED);
    expect(deps.startPolling).not.toHaveBeenCalled();
  });

  test("that is cancelled in onAcquired never starts polling", async () => {
    const { polling, deps } = pollingHost();
    expect(await polling.start(ctx, { onAcquired: polling.suspend })).toStrictEqual(CANCELLED);
    expect(deps.startPolling).not.toHaveBeenCalled();
  });

  test("whose rollback is overtaken does not release its successor's lease", async () => {
    const { polling, lock, deps, startup, starting } = await stalledHost();
    const rollback = stallNext(deps.stopPolling);
    startup.reject("broken");
    await settle();
    await polling.start(ctx);
    rollback.resolve();
    expect([await starting, lock.owns()]).toEqual([CANCELLED, true]);
  });
});

test("a start that cannot even ask for the lease does not cancel the one under way", async () => {
  const { polling, lock, deps } = pollingHost();
  const onAcquired = vi.fn();
  const acquiredHook = stallNext(onAcquired);
  const first = polling.start(ctx, { onAcquired });
  vi.spyOn(lock, "acquire").mockImplementationOnce(() => {
    throw new Error("guard timed out");
  });
  await expect(polling.start(ctx)).rejects.toThrow("guard timed out");
  acquiredHook.resolve();
  expect(await first).toMatchObject({ ok: true });
  expect(deps.startPolling).toHaveBeenCalledOnce();
});

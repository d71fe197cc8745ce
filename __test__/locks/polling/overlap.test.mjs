/** Random overlapping calls on one polling runtime, whose host is slow and sometimes fails. */
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { pollingHost, rival, useFakeTimers } from "../../support/polling.mjs";
import { ownersStorage } from "../../support/storages.mjs";

useFakeTimers();

const oneOf = fc.constantFrom;
const SLOWEST_MS = 1700;
const seldom = oneOf(false, false, false, true);

/** How one of the host's functions behaves, call by call. It has its effect early or late, even if it fails. */
const behaviours = fc.array(
  fc.record({ delayMs: oneOf(0, 0, 300, SLOWEST_MS), actsEarly: fc.boolean(), fails: seldom }),
  { minLength: 1, maxLength: 4 },
);

const hosts = fc.record({
  leadsAtFirst: fc.boolean(),
  knowsEndedSessions: fc.boolean(),
  startPolling: behaviours,
  stopPolling: behaviours,
  onAcquired: behaviours,
  follow: behaviours,
  notificationsFail: seldom,
});

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ act: oneOf("start"), force: fc.boolean(), isElection: seldom }) },
  { weight: 4, arbitrary: fc.record({ act: oneOf("stop", "suspend", "suspend", "conflict") }) },
  { weight: 3, arbitrary: fc.record({ act: oneOf("onSessionStart") }) },
  {
    weight: 3,
    arbitrary: fc.record({ act: oneOf("takeOver", "takeOver", "vacate", "endSession", "breakLease") }),
  },
  { weight: 3, arbitrary: fc.record({ act: oneOf("wait"), ms: oneOf(0, 300, 1000) }) },
  { weight: 1, arbitrary: fc.record({ act: oneOf("settle") }) },
);

/** Like Pi's, it throws once its session has ended. */
function createContext() {
  return {
    hasEnded: false,
    get cwd() {
      if (this.hasEnded) throw new Error("The session has ended.");
      return "/srv/app";
    },
  };
}

function createWorld(host, store) {
  const world = { ctx: createContext(), isPolling: false, pending: 0, startErrors: [], rejections: [] };
  function scripted(name, effect = () => {}) {
    let count = 0;
    return async () => {
      const { delayMs, actsEarly, fails } = host[name][count++ % host[name].length];
      world.pending++;
      if (actsEarly) effect();
      if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
      if (!actsEarly) effect();
      world.pending--;
      if (!fails) return true;
      const error = new Error(`${name} ${count}`);
      if (name === "startPolling" || name === "onAcquired") world.startErrors.push(error);
      throw error;
    };
  }
  const notify = () => {
    if (host.notificationsFail) throw new Error("The notification failed.");
  };
  const deps = {
    isContextCurrent: host.knowsEndedSessions ? (ctx) => !ctx.hasEnded : undefined,
    startPolling: scripted("startPolling", () => (world.isPolling = true)),
    stopPolling: scripted("stopPolling", () => (world.isPolling = false)),
    registerFollowerWithOwner: scripted("follow"),
    restoreFollowerWithOwner: scripted("follow"),
    transportMonitor: { start() {}, stop() {} },
    onTransportAvailabilityChanged: notify,
    updateStatus: notify,
  };
  return Object.assign(world, pollingHost(deps, store), { onAcquired: scripted("onAcquired") });
}

/** Makes a call without waiting for it. `world.expected` is what the last call promises, once it succeeds. */
function launch(world, call, promises, onRejection = (error) => world.rejections.push(error)) {
  const expected = (world.expected = {});
  world.pending++;
  call.then((answer) => (expected.isPolling = promises(answer)), onRejection).finally(() => world.pending--);
}

const ACTS = {
  start(world, { force, isElection }) {
    const options = { force, election: isElection ? {} : undefined, onAcquired: world.onAcquired };
    // Only a later step can cancel a start or take its lease, so these answers mean that it should lead.
    const leads = ({ message = "" }) => (/connected|cancelled|changed/.test(message) ? true : undefined);
    const onRejection = isElection ? (error) => (world.electionError = error) : undefined;
    launch(world, world.polling.start(world.ctx, options), leads, onRejection);
  },
  onSessionStart: (world) => launch(world, world.polling.onSessionStart({}, world.ctx), () => undefined),
  stop: (world) => launch(world, world.polling.stop(), () => false),
  suspend: (world) => launch(world, world.polling.suspend(), () => false),
  conflict: (world) => launch(world, world.polling.onPersistentConflict(world.ctx, 1), () => undefined),
  takeOver: (world) => disturb(world).store.plant(rival),
  vacate: (world) => disturb(world).store.plant(undefined),
  endSession(world) {
    disturb(world).ctx.hasEnded = true;
    world.ctx = createContext();
  },
  breakLease: (world) =>
    vi.spyOn(disturb(world).lock, "refresh").mockImplementationOnce(() => {
      throw new Error("The guard timed out.");
    }),
  wait: (_, { ms }) => vi.advanceTimersByTimeAsync(ms),
  settle: checkOnceSettled,
};

function disturb(world) {
  world.expected = {};
  return world;
}

async function checkOnceSettled(world) {
  // The last round is quiet, and long enough for the watcher to notice a takeover.
  for (let round = 0, isQuiet = false; !isQuiet; round++) {
    expect(round, "the calls settle").toBeLessThan(50);
    const wasIdle = world.pending === 0 && vi.getTimerCount() % 2 === 0;
    await vi.advanceTimersByTimeAsync(SLOWEST_MS + 400);
    isQuiet = wasIdle && world.pending === 0;
  }
  const { isPolling, lock, polling, expected, startErrors } = world;
  const isWatched = vi.getTimerCount() > 0;
  expect({ isWatched }).toEqual({ isWatched: isPolling });
  if (isPolling)
    expect([lock.owns(), polling.isSuspended()], "polling needs the lease").toEqual([true, false]);
  // Polling that a late stop has ended is started again, and that can fail.
  if (expected?.isPolling !== undefined && !world.phases().includes("restart"))
    expect(isPolling, "the last call has its way").toBe(expected.isPolling);
  expect(world.electionError, "an election does not reject").toBeUndefined();
  const reported = [...world.rejections, ...world.events.map(({ error }) => error)];
  expect(
    startErrors.filter((error) => !reported.includes(error)),
    "no error vanishes",
  ).toEqual([]);
}

test("once calls settle, polling runs exactly while the lease is held and watched", async () => {
  const store = ownersStorage();
  const endings = new Set();
  const play = async (host, steps) => {
    vi.clearAllTimers();
    store.plant(undefined);
    const world = createWorld(host, store);
    const opening = host.leadsAtFirst ? [{ act: "start" }, { act: "settle" }] : [];
    for (const each of [...opening, ...steps, { act: "settle" }]) await ACTS[each.act](world, each);
    endings.add(world.isPolling ? "polling" : "not polling");
    for (const phase of world.phases()) endings.add(phase);
  };
  const scenarios = fc.asyncProperty(
    hosts,
    fc.array(step, { minLength: 2, maxLength: 8, size: "max" }),
    play,
  );
  await fc.assert(scenarios, { seed: 12, numRuns: 500, includeErrorInReport: true });
  // The scenarios must not drift into proving nothing.
  const rarePaths = ["cancelled-start", "election", "ownership-loss", "persistent-conflict", "restart"];
  expect([...endings]).toEqual(expect.arrayContaining(["polling", "not polling", ...rarePaths]));
});

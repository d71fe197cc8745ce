import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test, vi } from "vitest";
import { rival, useFakeTimers } from "../../support/polling.mjs";
import { filesIn } from "./harness.mjs";
import { describeValue, expectAgreement } from "./locks/compare.mjs";
import { isHidden } from "./locks-polling-differences.mjs";

useFakeTimers();

const oneOf = fc.constantFrom;
const [OWN_PID, DEAD_PID] = [1, 404];
const cwd = oneOf("/a", "/a", "/a", "/b");
const rarely = oneOf(true, ...Array(9).fill(false));

/** How each of the host's functions answers, call by call: after how long, and with what. */
const answers = (...values) =>
  fc.array(fc.record({ delay: oneOf(0, 0, 0, 300, 1700), value: oneOf(...values) }), {
    minLength: 1,
    maxLength: 4,
  });

const host = fc.record({
  instanceId: oneOf("ours", "ours", undefined),
  startPolling: answers(undefined, undefined, undefined, "throw"),
  stopPolling: answers(undefined, undefined, undefined, "throw"),
  onAcquired: answers(undefined, undefined, "throw"),
  registerFollowerWithOwner: fc.option(answers(true, false, undefined, "throw")),
});

const slot = fc.oneof(
  oneOf(undefined, rival),
  fc.record({ pid: oneOf(DEAD_PID), cwd }),
  fc.record({ pid: oneOf(OWN_PID), cwd, instanceId: oneOf("other"), runtimeGeneration: oneOf(1, 9) }),
);

const options = fc.record(
  { force: fc.boolean(), election: oneOf(undefined, undefined, "seen", "blind"), onAcquired: fc.boolean() },
  { requiredKeys: [] },
);
const inSession = { cwd, hasNoToken: rarely, isBlocked: rarely, isMalformed: rarely };
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ call: oneOf("start"), options, ...inSession }) },
  { weight: 2, arbitrary: fc.record({ call: oneOf("onSessionStart"), ...inSession }) },
  { weight: 2, arbitrary: fc.record({ call: oneOf("stop", "suspend") }) },
  { weight: 5, arbitrary: fc.record({ call: oneOf("wait"), ms: oneOf(0, 1, 1000, 2000, 4100) }) },
  { weight: 2, arbitrary: fc.record({ call: oneOf("plant"), slot }) },
);

async function flushPromises() {
  for (let turn = 0; turn < 30; turn++) await Promise.resolve();
}

async function play(locks, folder, [host, steps]) {
  vi.clearAllTimers();
  vi.setSystemTime(1_000_000);
  const locksPath = join(folder, "owners.json");
  const transcript = [];
  const note = (...words) => void transcript.push(describeValue(words));
  /** The host's functions whose last call threw. */
  const failed = new Set();
  const inFlight = [];
  const isInFlight = (...names) => names.some((name) => inFlight.includes(name));
  const land = (name) => inFlight.splice(inFlight.indexOf(name), 1);
  let [current, epoch, isAutoStartPending] = [{}, 0, false];

  function scripted(name) {
    let count = 0;
    return async (...input) => {
      const { delay, value } = host[name][count++ % host[name].length];
      note(name, ...input);
      inFlight.push(name);
      if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
      land(name);
      failed[value === "throw" ? "add" : "delete"](name);
      if (value === "throw") throw new Error(`${name}: ${count % 2 ? "ETIMEDOUT" : "refused"}`);
      return value;
    };
  }

  const lock = locks.createTelegramLockRuntime({
    locksPath,
    pid: OWN_PID,
    instanceId: host.instanceId,
    runtimeGeneration: 5,
    mintLeaderEpoch: () => ++epoch,
    isProcessAlive: (pid) => pid !== DEAD_PID,
  });
  const polling = locks.createTelegramLockedPollingRuntime({
    lock,
    hasBotToken: () => (note("hasBotToken"), !current.hasNoToken),
    canStartPolling: (ctx) => (note("canStartPolling", ctx), !current.isBlocked),
    startPolling: scripted("startPolling"),
    stopPolling: scripted("stopPolling"),
    registerFollowerWithOwner: host.registerFollowerWithOwner
      ? scripted("registerFollowerWithOwner")
      : undefined,
    ...Object.fromEntries(
      [
        "stopFollowerRegistration",
        "onTransportAvailabilityChanged",
        "updateStatus",
        "recordRuntimeEvent",
      ].map((name) => [name, (...input) => note(name, ...input)]),
    ),
  });
  const onAcquired = scripted("onAcquired");
  const mayFail = (name) => host[name].some(({ value }) => value === "throw");

  function launch({ call, cwd, options = {} }) {
    const election = { seen: { expectedOwner: locks.readLocks(locksPath).default }, blind: {} }[
      options.election
    ];
    const start = [
      { cwd },
      { force: options.force, election, onAcquired: options.onAcquired ? onAcquired : undefined },
    ];
    inFlight.push(call);
    polling[call](...({ start, onSessionStart: [{}, { cwd }] }[call] ?? []))
      .then(
        (answer) => note(call, "resolved", answer),
        (error) => note(call, "rejected", error),
      )
      .finally(() => land(call));
    return flushPromises();
  }

  async function withMalformedFile(action) {
    const owners = locks.readLocks(locksPath);
    fs.writeFileSync(locksPath, "{");
    await action();
    locks.writeLocks(locksPath, owners);
  }

  for (const step of [...steps, { call: "wait", ms: 6000 }]) {
    const isStartingUp =
      isInFlight("start", "startPolling") || (failed.has("startPolling") && isInFlight("stopPolling"));
    const isStopping = isInFlight("stop", "suspend", "stopPolling");
    const namesAnotherPid = (locks.readLocks(locksPath).default?.pid ?? OWN_PID) !== OWN_PID;
    const isWatched = vi.getTimerCount() >= 2;
    const situation = { isStartingUp, isStopping, isAutoStartPending, namesAnotherPid, isWatched };
    if (isHidden({ step, mayFail, isInFlight, ...situation })) continue;
    isAutoStartPending = step.call === "onSessionStart" || (isAutoStartPending && step.call !== "wait");
    current = step;
    if (step.call === "wait") await vi.advanceTimersByTimeAsync(step.ms);
    else if (step.call === "plant") locks.writeLocks(locksPath, { default: step.slot });
    else await (step.isMalformed ? withMalformedFile(() => launch(step)) : launch(step));
    note(step.call, filesIn(folder), vi.getTimerCount());
  }
  return transcript;
}

test("a polling runtime gives the same answers, events, callbacks, timers and bytes", () =>
  expectAgreement({
    scenarios: fc.tuple(host, fc.array(step, { minLength: 3, maxLength: 25, size: "max" })),
    runs: 1000,
    reaches: [
      "Replaced stale lock",
      "election lost",
      "unreachable bus endpoint",
      "changed during polling startup",
      "startup-rollback",
      "ownership-loss",
      "auto-start-complete",
      "Removed stale",
    ],
    play,
  }));

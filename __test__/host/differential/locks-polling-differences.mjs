/**
 * Every way in which the polling runtime differs from pi-telegram 0.36.10's. `show` gives `theirs` on
 * the original and `ours` on the addon. `hides` tells random scenarios to skip a step that would meet it.
 */
import { vi } from "vitest";
import { rival } from "../../support/polling.mjs";
import { ctx } from "../../support/storages.mjs";

const NOT_HELD = "Telegram leadership election could not be held.";
const CONNECTED = "Telegram bridge connected.";
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

/** The message of each answer, or "rejects". */
async function answers(...calls) {
  const outcomes = await Promise.allSettled(calls);
  return outcomes.map(({ status, value }) => (status === "rejected" ? "rejects" : (value?.message ?? value)));
}

export const DIFFERENCES = [
  {
    name: "an election on a malformed file is lost",
    hides: ({ step }) => step.isMalformed && step.options?.election,
    show: ({ write, polling }) => (write("{"), answers(polling.start(ctx, { election: {} }))),
    theirs: ["rejects"],
    ours: [NOT_HELD],
  },
  {
    name: "an election whose start-up fails is lost",
    hides: ({ step, mayFail }) =>
      step.options?.election &&
      (mayFail("startPolling") ||
        mayFail("stopPolling") ||
        (step.options.onAcquired && mayFail("onAcquired"))),
    show: ({ polling }) =>
      answers(polling.start(ctx, { election: {}, onAcquired: () => Promise.reject("no") })),
    theirs: ["rejects"],
    ours: [NOT_HELD],
  },
  {
    name: "two ownership checks in a row may fail",
    hides: ({ step }) => step.isMalformed && step.call === "wait",
    async show({ write, polling, calls }) {
      await polling.start(ctx);
      write("{");
      await pass(2000);
      return calls;
    },
    theirs: ["start", "stop"],
    ours: ["start"],
  },
  {
    name: "a start that a later call overtakes is cancelled",
    hides: ({ step, isStartingUp }) =>
      isStartingUp && ["start", "onSessionStart", "stop", "suspend"].includes(step.call),
    show: async ({ polling, calls }) => [
      ...(await answers(polling.start(ctx), polling.suspend())),
      calls.at(-1),
    ],
    theirs: [CONNECTED, undefined, "start"],
    ours: ["Telegram polling startup was cancelled or superseded.", undefined, "stop"],
  },
  {
    name: "a start that loses the lease in onAcquired does not poll",
    hides: ({ step, isInFlight }) => step.call === "plant" && isInFlight("onAcquired"),
    async show({ plant, polling, calls }) {
      await polling.start(ctx, { onAcquired: () => (plant(rival), pass(1000)) });
      return calls;
    },
    theirs: ["stop", "start", "stop"],
    ours: ["stop", "stop"],
  },
  {
    name: "an auto-start that a start overtakes does not run if the lease is held",
    hides: ({ step, isAutoStartPending, namesAnotherPid }) =>
      isAutoStartPending && step.call === "start" && !(step.options.election === "blind" && namesAnotherPid),
    async show({ plant, polling, calls }) {
      plant({ pid: 1 });
      await Promise.all([polling.onSessionStart({}, ctx), polling.start(ctx), pass(0)]);
      return calls;
    },
    theirs: ["start", "start"],
    ours: ["start"],
  },
  {
    name: "an auto-start that finds the lease gone stops the polling before it",
    hides: ({ step, isAutoStartPending, isWatched }) =>
      step.call === "plant" && isAutoStartPending && isWatched,
    async show({ plant, polling, calls }) {
      await polling.start(ctx);
      await polling.onSessionStart({}, ctx);
      plant(rival);
      await pass(10_000);
      return calls;
    },
    theirs: ["start"],
    ours: ["start", "stop"],
  },
  {
    name: "a stop that a start overtakes rejects",
    hides: ({ step, isStopping }) => isStopping && ["start", "onSessionStart"].includes(step.call),
    show: async ({ polling }) => (await answers(polling.stop(), polling.start(ctx)))[0],
    theirs: "Telegram bridge disconnected.",
    ours: "rejects",
  },
];

export const isHidden = (situation) => DIFFERENCES.some(({ hides }) => hides(situation));

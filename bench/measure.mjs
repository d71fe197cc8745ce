// Times both sides in alternating rounds, so that a slow moment of the machine hits them alike.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const ROUNDS = 31;
const ROUND_MS = 10;
const STALL_PASSES = 10;

/** @typedef {import("./fixtures.mjs").Step} Step */
/** @typedef {{ us: number, blockedUs?: number, stallUs?: number }} Timing */

/** Keeps results alive, so that the engine cannot drop the call. */
export const sink = { last: /** @type {unknown} */ (undefined) };

/** @type {(values: number[], share?: number) => number} */
export const quantile = (values, share = 0.5) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? NaN;

/** @type {(steps: Step[], passes: number) => Promise<{ us: number, blockedUs: number }>} */
async function timeRound(steps, passes) {
  // Lets the disk and the garbage collector finish what the other side left them.
  await sleep(3);
  const [idleBefore, started] = [performance.nodeTiming.idleTime, performance.now()];
  for (let pass = 0; pass < passes; pass++) {
    for (const step of steps) {
      sink.last = step();
      if (sink.last instanceof Promise) await sink.last;
    }
  }
  const elapsed = performance.now() - started;
  const idle = performance.nodeTiming.idleTime - idleBefore;
  return { us: (elapsed * 1e3) / passes, blockedUs: ((elapsed - idle) * 1e3) / passes };
}

/** Warms the steps up, and finds how many passes fill a round. @param {Step[]} steps */
async function calibrate(steps) {
  let { us } = await timeRound(steps, 1);
  for (let round = 0; round < 5; round++) ({ us } = await timeRound(steps, Math.ceil((ROUND_MS * 1e3) / us)));
  return Math.ceil((ROUND_MS * 1e3) / us);
}

/** The longest time between two turns of the event loop, while each step gets a turn of its own. @param {Step[]} steps */
async function longestStallUs(steps) {
  let [longest, last, isDone] = [0, performance.now(), false];
  const tick = () => {
    const now = performance.now();
    [longest, last] = [Math.max(longest, now - last), now];
    if (!isDone) setImmediate(tick);
  };
  tick();
  for (const step of steps) {
    await step();
    await nextTurn();
  }
  isDone = true;
  await nextTurn();
  return longest * 1e3;
}

/**
 * @param {Step[][]} sides
 * @returns {Promise<Timing[]>} For each side, the medians of the time for one pass and of its longest stall.
 */
export async function measure(sides) {
  const plans = [];
  for (const steps of sides) {
    const [rounds, stalls] = [
      /** @type {Awaited<ReturnType<typeof timeRound>>[]} */ ([]),
      /** @type {number[]} */ ([]),
    ];
    plans.push({ steps, passes: await calibrate(steps), rounds, stalls });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { steps, passes, rounds } of plans) rounds.push(await timeRound(steps, passes));
  }
  for (let pass = 0; pass < STALL_PASSES; pass++) {
    for (const { steps, stalls } of plans) if (steps.length > 1) stalls.push(await longestStallUs(steps));
  }
  return plans.map(({ rounds, stalls }) => ({
    us: quantile(rounds.map(({ us }) => us)),
    blockedUs: quantile(rounds.map(({ blockedUs }) => blockedUs)),
    stallUs: stalls.length > 0 ? quantile(stalls) : undefined,
  }));
}

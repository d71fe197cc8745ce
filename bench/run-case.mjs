// Times one case in a process of its own, and prints both sides' timings: `<case name> <original tree> <swapped tree>`.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ALL_CASES } from "./cases/index.mjs";
import { load } from "./hosts.mjs";
import { measure } from "./measure.mjs";

const [name, ...trees] = process.argv.slice(2);
const benchmark = ALL_CASES.find((each) => each.name === name);
if (!benchmark) throw new Error(`There is no case "${name}".`);
const { gapMs } = benchmark;

/** @type {(tree: string, work: import("./fixtures.mjs").Work, count: number) => Promise<import("./measure.mjs").Timing[]>} */
async function measureAmongPeers(tree, { steps, agent = "" }, count) {
  const peers = Array.from({ length: count }, () =>
    fork(new URL("peer.mjs", import.meta.url), [tree, agent]),
  );
  await Promise.all(peers.map((peer) => once(peer, "message")));
  return measure([steps]).finally(() => peers.forEach((peer) => peer.kill()));
}

const [sides, timings] = [
  /** @type {import("./fixtures.mjs").Step[][]} */ ([]),
  /** @type {import("./measure.mjs").Timing[]} */ ([]),
];
for (const tree of trees) {
  const work = await benchmark.prepare(await load(tree));
  // One side's peers would slow the other side down, so such sides take turns as wholes.
  if (benchmark.peers) timings.push(...(await measureAmongPeers(tree, work, benchmark.peers)));
  else sides.push(work.steps.flatMap((step) => (gapMs ? [step, () => sleep(gapMs)] : step)));
}
timings.push(...(await measure(sides)));
console.log(JSON.stringify(gapMs ? timings.map((each) => ({ ...each, us: each.blockedUs })) : timings));

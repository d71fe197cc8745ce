// How long processes wait for one guard.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { load, newAgent } from "./hosts.mjs";
import { quantile } from "./measure.mjs";

export const PROCESSES = 8;
const TURNS = 200;

/** @type {(tree: string) => Promise<import("./measure.mjs").Timing>} */
export async function timeWaits(tree) {
  const guard = join(newAgent(await load(tree)).folder, "logs.jsonl.transaction");
  const children = Array.from({ length: PROCESSES }, () =>
    fork(new URL("contender.mjs", import.meta.url), [tree, guard, String(TURNS)]),
  );
  const nextMessages = () =>
    Promise.all(children.map((child) => once(child, "message", { signal: AbortSignal.timeout(120_000) })));
  await nextMessages();
  for (const child of children) child.send("go");
  return { us: quantile((await nextMessages()).flat(2), 0.99) };
}

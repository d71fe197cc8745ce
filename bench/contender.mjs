// One process of the contention benchmark: take the guard, do a small write's worth of work, pause 20 ms.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "./hosts.mjs";

const HOLD_MS = 0.3;
const [tree = "", path = "", turns] = process.argv.slice(2);
const { withTelegramFileTransaction } = await load(tree);
withTelegramFileTransaction(path, () => {});
process.send?.("ready");
await once(process, "message");

const waitsUs = [];
for (let turn = 0; turn < Number(turns); turn++) {
  // Without jitter the processes fall into step and stop meeting.
  await sleep(15 + Math.random() * 10);
  const asked = performance.now();
  const entered = withTelegramFileTransaction(path, () => {
    const now = performance.now();
    while (performance.now() < now + HOLD_MS);
    return now;
  });
  waitsUs.push((entered - asked) * 1e3);
}
process.send?.(waitsUs, () => process.disconnect());

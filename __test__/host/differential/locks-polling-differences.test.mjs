import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { useFakeTimers } from "../../support/polling.mjs";
import { scratchFolder } from "../../support/scratch.mjs";
import { DIFFERENCES } from "./locks-polling-differences.mjs";
import { playBoth } from "./locks/compare.mjs";

useFakeTimers();

function createBench(locks, folder) {
  vi.clearAllTimers();
  const locksPath = join(folder, "owners.json");
  const write = (text) => fs.writeFileSync(locksPath, text);
  const calls = [];
  const polling = locks.createTelegramLockedPollingRuntime({
    lock: locks.createTelegramLockRuntime({ locksPath, pid: 1 }),
    hasBotToken: () => true,
    startPolling: async () => void calls.push("start"),
    stopPolling: async () => void calls.push("stop"),
    updateStatus() {},
  });
  return { write, plant: (entry) => write(JSON.stringify({ default: entry })), polling, calls };
}

test.each(DIFFERENCES)("$name", async ({ show, theirs, ours }) => {
  const results = await playBoth(scratchFolder(), (locks, folder) => show(createBench(locks, folder)));
  expect(results).toEqual([theirs, ours]);
});

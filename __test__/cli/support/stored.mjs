// State files and guards as Pi processes leave them.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { writeTree } from "./host.mjs";

export const SECRET = "s3cr3t-of-the-bus";
export const OLD = "tmp/telegram";
export const NEW = "tmp/pi-telegram";

export function lease(pid, heartbeatAgeMs = 0) {
  return {
    pid,
    cwd: "/srv/café",
    instanceId: "one",
    heartbeatMs: Date.now() - heartbeatAgeMs,
    busSecret: SECRET,
  };
}

export function thread(slot, threadId, threadName, extra) {
  const owner = { kind: "manual-follower", instanceId: `pi-${threadId}` };
  const target = { chatId: 5005, threadId };
  return { owner, target, status: "active", createdAtMs: 1, updatedAtMs: 2, threadName, slot, ...extra };
}

export const threadFile = (...threads) => ({ version: 1, source: "snapshot", bot: {}, threads });

/** Writes private files under the agent folder. What is not a string is written as JSON. */
export function store(box, files) {
  for (const [name, value] of Object.entries(files)) {
    writeTree(box.agent, { [name]: typeof value === "string" ? value : JSON.stringify(value) });
    chmodSync(join(box.agent, name), 0o600);
  }
}

/** A guard as pi-telegram's TypeScript writes it, for `store`. */
export function guard(path, pid, acquiredAtMs = Date.now()) {
  return { [`${path}/owner.abc.json`]: { pid, acquiredAtMs, generation: "abc" } };
}

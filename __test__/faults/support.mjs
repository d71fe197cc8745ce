/** Guards as other programs leave them, and the processes that do so. */
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { withTelegramFileTransaction } from "pi-telegram-native/locks";
import { UNUSED_PID, startScript } from "../support/processes.mjs";
import { scratchFolder } from "../support/scratch.mjs";

export * from "../support/processes.mjs";

/** A guard as pi-telegram writes it. Returns the path of its owner file. */
export function plantGuard(guard, fields, form = "folder") {
  const owner = { pid: UNUSED_PID, acquiredAtMs: Date.now(), generation: randomUUID(), ...fields };
  const path = form === "folder" ? join(guard, `owner.${owner.generation}.json`) : guard;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify(owner)}\n`, { mode: 0o600 });
  return path;
}

export const ownerIn = (guard) => JSON.parse(readFileSync(join(guard, readdirSync(guard)[0]), "utf8"));

export const backdate = (path, ageMs) => utimesSync(path, ...Array(2).fill(new Date(Date.now() - ageMs)));

export const BEFORE_BOOT_MS = 20 * 365 * 24 * 3_600_000;

/** With a short wait. */
export const take = (guard, options) =>
  withTelegramFileTransaction(guard, () => "taken", { attempts: 3, retryDelayMs: 1, ...options });

/** Like `take`, in a new process under the command in `prefix`. Gives "taken", or the error's message. */
export function contend(guard, prefix, options = { attempts: 3 }) {
  const script = ({ locks, say }, [path, wait]) => {
    try {
      say(locks.withTelegramFileTransaction(path, () => "taken", wait));
    } catch (error) {
      say(error.message);
    }
  };
  return startScript(script, [guard, options], prefix).next();
}

/** pi-telegram's folder in a new agent folder. */
export function hostFolder() {
  const folder = join(scratchFolder(), "tmp", "pi-telegram");
  mkdirSync(folder, { recursive: true });
  return folder;
}

export const TIMED_OUT = /^Timed out acquiring Telegram lock transaction: /;

export const namesUnder = (folder) => readdirSync(folder, { recursive: true }).sort();

/** What starts and stops answer, in pi-telegram's words. */
import { formatTelegramLockEntry } from "../entries.js";
import type { TelegramLockEntry, TelegramLockState } from "../types.js";
import type { TelegramLockedPollingStartResult as Result } from "./types.js";

const failed = (message: string): Result => ({ ok: false, canTakeover: false, message });
const activeElsewhere = (owner: string) => `Telegram bridge is active in another Pi instance (${owner})`;

export const cancelled = () => failed("Telegram polling startup was cancelled or superseded.");
export const leadershipChanged = () => failed("Telegram leadership changed during polling startup.");
export const electionNotHeld = () => failed("Telegram leadership election could not be held.");

export function connected(replacedStale: boolean): Result {
  return { ok: true, message: `Telegram bridge connected.${replacedStale ? " Replaced stale lock." : ""}` };
}

export function electionLost(leader: TelegramLockEntry): Result {
  const message = "Telegram leadership election lost to another live owner.";
  return { ok: false, canTakeover: false, owner: formatTelegramLockEntry(leader), message };
}

/** A takeover is offered only if following the leader did not fail. */
export function refused(leader: TelegramLockEntry, followFailure?: string): Result {
  const owner = formatTelegramLockEntry(leader);
  const cause = followFailure ? `; follower registration failed: ${explain(followFailure)}` : "";
  return { ok: false, canTakeover: !followFailure, owner, message: `${activeElsewhere(owner)}${cause}.` };
}

function explain(followFailure: string): string {
  const isUnreachable = /\b(ENOENT|ECONNREFUSED|ETIMEDOUT)\b/.test(followFailure);
  return isUnreachable
    ? `live owner / unreachable bus endpoint after bounded retries (${followFailure}); wait briefly for ` +
        "owner recovery, then retry /telegram-connect. Do not force takeover while the owner remains live"
    : followFailure;
}

/** `found` is how the lease stood when it was released. */
export function disconnected(found: TelegramLockState): string {
  switch (found.kind) {
    case "active-elsewhere":
      return `${activeElsewhere(formatTelegramLockEntry(found.lock))}.`;
    case "stale":
      return `Removed stale Telegram bridge lock (${formatTelegramLockEntry(found.lock)}).`;
    default:
      return "Telegram bridge disconnected.";
  }
}

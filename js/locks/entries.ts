/** Lease entries, and owners.json as a whole. */
import { native } from "../addon.js";
import { createError } from "../errors.js";
import type { TelegramLockEntry } from "./types.js";

export function readOwners(path: string): Record<string, unknown> {
  return JSON.parse(native.readOwners(path) ?? "{}");
}

/** Replaces owners.json atomically, without taking its guard. */
export function writeLocks(path: string, locks: Record<string, unknown>): void {
  native.writeOwners(createError, path, `${JSON.stringify(locks, null, 2)}\n`);
}

/** Reads a lease entry. Members of the wrong type are dropped; without a numeric `pid` there is no entry. */
export function parseTelegramLockEntry(value: unknown): TelegramLockEntry | undefined {
  return native.parseEntry(value) ?? undefined;
}

/**
 * The journal that a profile's stored lease names. Once the lease is released, that path is all that is
 * stored.
 */
export function readTelegramLockJournalPath(value: unknown): string | undefined {
  return native.parseJournalPath(value) ?? undefined;
}

/** Whether both entries stand for one term of one runtime. */
export function isSameTelegramLockOwner(
  one: TelegramLockEntry | undefined,
  other: TelegramLockEntry | undefined,
): boolean {
  return native.isSameTerm(one, other);
}

/** For example `pid 12, cwd /srv/app`. */
export function formatTelegramLockEntry({ pid, cwd }: TelegramLockEntry): string {
  return `pid ${pid}${cwd ? `, cwd ${cwd}` : ""}`;
}

/** False for an unused PID and for a zombie. What cannot be judged counts as alive. */
export function isProcessAlive(pid: number): boolean {
  return typeof pid === "number" && native.isProcessAlive(pid);
}

/** Lease entries, and owners.json as a whole. */
import { addon } from "../addon.js";
import { baseHost } from "../host.js";
import { isRecord } from "../wire.js";
import type { TelegramLockEntry } from "./types.js";

const ENTRY_KEYS = addon.entryKeys();

/** Callers may pass anything as an entry, so only the members that one can have are sent. */
export function entryMembers(value: unknown): unknown[] {
  return isRecord(value) ? ENTRY_KEYS.map((key) => value[key]) : [];
}

/** 1 for a number, 2 for an empty string, 3 for any other string, and 0 for the rest. */
function kindOf(member: unknown): number {
  return typeof member === "string" ? (member ? 3 : 2) : Number(typeof member === "number");
}

export function readOwners(path: string): Record<string, unknown> {
  return JSON.parse(addon.readOwners(path) ?? "{}");
}

/** Replaces owners.json atomically, without taking its guard. */
export function writeLocks(path: string, locks: Record<string, unknown>): void {
  addon.writeOwners(baseHost, path, `${JSON.stringify(locks, null, 2)}\n`);
}

/** Reads a lease entry. Members of the wrong type are dropped; without a numeric `pid` there is no entry. */
export function parseTelegramLockEntry(value: unknown): TelegramLockEntry | undefined {
  const members = entryMembers(value);
  const kept = addon.keptEntryMembers(
    members.reduceRight<number>((kinds, member) => (kinds << 2) | kindOf(member), 0),
  );
  if (kept === 0) return undefined;
  const entry: Partial<Record<keyof TelegramLockEntry, unknown>> = {};
  ENTRY_KEYS.forEach((key, bit) => {
    const member = kept & (1 << bit) ? members[bit] : undefined;
    if (member !== undefined || key !== "journalPath") entry[key] = member;
  });
  return entry as TelegramLockEntry;
}

/** The polling journal that a slot names. A released slot holds nothing else. */
export function readTelegramLockJournalPath(value: unknown): string | undefined {
  return isRecord(value) ? addon.readJournalPath(value.journalPath) : undefined;
}

/** For example `pid 12, cwd /srv/app`. */
export function formatTelegramLockEntry(lock: TelegramLockEntry): string {
  return addon.formatEntry(baseHost, lock.pid, lock.cwd);
}

/** False for an unused PID and for a zombie. What cannot be judged counts as alive. */
export function isProcessAlive(pid: number): boolean {
  return addon.isProcessAlive(pid);
}

/** Whether two entries are of the same term. A heartbeat or an endpoint may differ. */
export function isSameTelegramLockOwner(one: TelegramLockEntry, other: TelegramLockEntry): boolean {
  const identity = ["pid", "cwd", "instanceId", "leaderEpoch", "runtimeGeneration"] as const;
  return identity.every((member) => one[member] === other[member]);
}

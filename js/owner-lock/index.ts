/** `pi-telegram-native/owner-lock`: a lock holder's record, which a reused PID cannot impersonate. */
import { native } from "../addon.js";
import { createError } from "../errors.js";

/** The holder of a lock directory. */
export interface OwnerLockRecord {
  schemaVersion: 1;
  /** Different for each acquisition. */
  token: string;
  ownerPid: number;
  /** From {@link resolveProcessBirthIdentity}. */
  ownerBirthIdentity: string;
  transactionId?: string;
}

/** The record's name inside a lock directory. */
export const OWNER_LOCK_RECORD_FILENAME = native.OWNER_LOCK_RECORD_FILENAME as "owner.json";
/** The size in bytes above which a record is malformed. */
export const OWNER_LOCK_RECORD_LIMIT: number = native.OWNER_LOCK_RECORD_LIMIT;
/** The only schema version that is read or written. */
export const OWNER_LOCK_SCHEMA_VERSION = native.OWNER_LOCK_SCHEMA_VERSION as 1;

/** A caller need not repeat the schema version, of which there is only one. */
function toText(record: OwnerLockRecord): string {
  const {
    schemaVersion = OWNER_LOCK_SCHEMA_VERSION,
    token,
    ownerPid,
    ownerBirthIdentity,
    transactionId,
  } = record;
  return JSON.stringify({ schemaVersion, token, ownerPid, ownerBirthIdentity, transactionId });
}

/** Parses a record strictly. Anything malformed gives `undefined`. */
export function parseOwnerLockRecord(text: string): OwnerLockRecord | undefined {
  return native.parseOwnerLock(text) ?? undefined;
}

/**
 * The text of `owner.json` for this record: one line, whose members always have the same order.
 *
 * @throws {TypeError} For a record that would not parse.
 */
export function encodeOwnerLockRecord(record: OwnerLockRecord): string {
  return native.encodeOwnerLock(createError, toText(record));
}

/**
 * Reads a lock directory's record. `"busy"` means that the lock vanished, so look again.
 *
 * @throws If the record is malformed or unreadable. It may be a live holder's, and is left alone.
 */
export function readOwnerLockRecord(lockDirectory: string): OwnerLockRecord | "busy" {
  return native.readOwnerLock(createError, lockDirectory) ?? "busy";
}

/** False for an unused PID, a zombie and a reused PID. What cannot be judged counts as alive. */
export function ownerLockHolderIsAlive(record: OwnerLockRecord): boolean {
  return native.ownerLockHolderIsAlive(createError, toText(record));
}

/**
 * A string that tells this process from others that have had its PID, or `undefined` if it is not running.
 *
 * @throws If the system hides the process.
 */
export function resolveProcessBirthIdentity(pid: number): string | undefined {
  return native.birthIdentity(createError, pid) ?? undefined;
}

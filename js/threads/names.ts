/** Owner keys, thread names and topic titles. */
import { native } from "../addon.js";
import { createError } from "../errors.js";
import { namesOfSlot } from "./palette.js";
import type { TelegramTopicTargetProvisionRequest } from "./provision-types.js";
import type { TelegramThreadOwner } from "./types.js";

export interface TelegramThreadNameInput {
  seed: string;
  cwd?: string;
  role?: "leader" | "follower";
  peers?: readonly string[];
  slot?: string;
}

const ROLE_LABELS = { leader: "Leader", follower: "Follower" };

/**
 * A numeric `entropy` is normally the time. One below this comes from a test's clock, and selects the slot's
 * first name.
 */
const EARLIEST_TIME_MS = 1e12;

/** What can be wrong with a name. */
const NAME_FAULTS: [RegExp, string][] = [
  [/^$/u, "it is empty after trimming"],
  [/ /u, "it contains spaces"],
  [/[^A-Za-z]/u, "it contains characters outside Latin A-Z letters"],
  [/^(?![A-Z])/u, "it does not start with an uppercase Latin letter"],
  [/^(?:telegram|leader|follower)$/iu, "it is a generic role label"],
  [/^[A-Z]$/u, "it is only a bare slot letter"],
];

/** 32-bit FNV-1a, over characters instead of bytes. */
function hash(characters: string[]): number {
  return characters.reduce((sum, next) => Math.imul(sum ^ next.codePointAt(0)!, 0x1000193), 0x811c9dc5) >>> 0;
}

const collapseSpaces = (text: string): string => text.trim().split(/\s+/u).join(" ");

/** The key that an owner's record is stored under, such as `profile:work:cwd:/srv/app`. */
export function getTelegramThreadOwnerKey(owner: TelegramThreadOwner): string {
  return native.threadOwnerKey(createError, JSON.stringify(owner ?? null));
}

/** The owner that a key names. A key of no known form names a `legacy` owner. */
export function getTelegramThreadOwnerFromProfileKey(profileKey: string): TelegramThreadOwner {
  return JSON.parse(native.threadOwnerFromKey(profileKey));
}

/** A description such as `Thread B app Follower`, or failing that `Instance` and a short hash. */
export function createTelegramThreadName(input: TelegramThreadNameInput): string {
  const { seed, cwd, role, peers, slot } = input;
  const folderWords = cwd
    ?.split("/")
    .findLast(Boolean)
    ?.match(/[\p{L}\p{N}._-]+/gu);
  const parts = [slot && `Thread ${slot}`, folderWords?.join(" ").slice(0, 32), role && ROLE_LABELS[role]];
  if (parts.some(Boolean)) return parts.filter(Boolean).join(" ").slice(0, 96);
  const fingerprint = [String(seed), cwd, role, peers?.toSorted().join("|"), slot].join("|");
  return `Instance ${hash(fingerprint.split("")).toString(36).slice(0, 4)}`;
}

/** Collapses white space, trims, and cuts at 96 UTF-16 units. */
export function normalizeTelegramTopicTargetThreadName(threadName: string): string {
  return native.normalizeThreadName(threadName);
}

/** The form of a name that validation looks at. */
export function getTelegramTopicIdentityName(threadName: string): string {
  return native.normalizeThreadName(threadName).trim();
}

/** One of the five ready-made names of a slot, by `getRandom` or else by a hash of `entropy`. */
export function chooseTelegramThreadName(input: {
  slot: string | undefined;
  entropy?: number | string;
  getRandom?: () => number;
}): string | undefined {
  const [names, { entropy = "0" }] = [namesOfSlot(input.slot), input];
  if (!names) return undefined;
  if (input.getRandom) {
    const drawn = Math.floor(input.getRandom() * names.length);
    return names[Math.min(Math.max(drawn, 0), names.length - 1)];
  }
  const isTestClock = typeof entropy === "number" && entropy < EARLIEST_TIME_MS;
  return names[isTestClock ? 0 : hash([...String(entropy)]) % names.length];
}

/** Why a name is not one capitalized Latin word, or `undefined` if it is. The slot plays no part. */
export function getTelegramTopicThreadNameValidationError(
  threadName: string,
  _slot: string | undefined,
): string | undefined {
  const name = getTelegramTopicIdentityName(threadName);
  const faults = NAME_FAULTS.filter(([pattern]) => pattern.test(name)).map(([, fault]) => fault);
  if (faults.length === 0) return undefined;
  return (
    `Invalid Telegram instance name: ${faults.join("; ")}. Use exactly one capitalized Latin word with no ` +
    "spaces, punctuation, emoji, non-Latin letters, or digits; it must not be a generic role label or only " +
    "a bare slot letter."
  );
}

/** Whether {@link getTelegramTopicThreadNameValidationError} finds nothing. */
export function isTelegramTopicThreadNameValidForSlot(threadName: string, slot: string | undefined): boolean {
  return getTelegramTopicThreadNameValidationError(threadName, slot) === undefined;
}

export function ifValidName(name: string | undefined): string | undefined {
  return name && isTelegramTopicThreadNameValidForSlot(name, undefined) ? name : undefined;
}

/** Fills `{threadName}`, `{profileKey}`, `{instanceId}` and `{slot}` in, and cuts at 128 UTF-16 units. */
export function getTelegramTopicName(
  request: TelegramTopicTargetProvisionRequest,
  template = "{slot}",
  slot?: string,
): string {
  const { profileKey, instanceId } = request;
  const threadName = collapseSpaces(request.threadName ?? "") || profileKey;
  const values = Object.entries({ threadName, profileKey, instanceId, ...(slot && { slot }) });
  const filled = values.reduce((text, [name, value]) => text.replaceAll(`{${name}}`, value), template);
  return (collapseSpaces(filled) || slot || "Pi").slice(0, 128);
}

/** The title of a topic whose thread has this name. */
export function getTelegramTopicTitleForThreadName(
  threadName: string,
  slot: string,
  template = "{threadName}",
): string {
  const profileKey = normalizeTelegramTopicTargetThreadName(threadName) || "Pi";
  return getTelegramTopicName({ instanceId: "", profileKey, threadName }, template, slot);
}

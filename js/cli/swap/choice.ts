/** What the shims of each install chose when this process last loaded them. */

export type Choice =
  | { state: "active"; addonVersion: string }
  /** `PI_TELEGRAM_NATIVE` is `off`. */
  | { state: "off" }
  /** The original runs. `problem` completes the sentence "The addon did not load:". */
  | { state: "failed"; problem: string };

/** Followed by an install's real path, this names the global symbol under which its shims keep their record. */
export const RECORD_KEY_PREFIX = "pi-telegram-native/shim:";

/** Gives nothing if this process has loaded no shim of the install whose real path is `root`. */
export function choiceFor(root: string): Choice | undefined {
  const records = globalThis as Record<symbol, { choice?: Choice } | undefined>;
  return records[Symbol.for(RECORD_KEY_PREFIX + root)]?.choice;
}

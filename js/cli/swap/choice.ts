/** What the shims of each install chose when this process last loaded them. */

export type Choice =
  | { state: "active"; addonVersion: string }
  /** `PI_TELEGRAM_NATIVE` is `off`. */
  | { state: "off" }
  /** The original runs. `problem` completes the sentence "The addon did not load:". */
  | { state: "failed"; problem: string };

/** Followed by an install's real path, this names the global symbol under which its shims keep their record. */
export const RECORD_KEY_PREFIX = "pi-telegram-native/shim:";

function recordOf(root: string): { choice?: Choice } | undefined {
  return (globalThis as Record<symbol, object | undefined>)[Symbol.for(RECORD_KEY_PREFIX + root)];
}

/** Gives nothing if this process has loaded no shim of the install whose real path is `root`. */
export function choiceFor(root: string): Choice | undefined {
  return recordOf(root)?.choice;
}

/** Call this before a reload: after a restore or an update, no shim runs to correct the record. */
export function forgetChoice(root: string): void {
  delete recordOf(root)?.choice;
}

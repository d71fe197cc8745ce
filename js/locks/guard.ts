/** The cross-process guard. */
import { native } from "../addon.js";
import { createError } from "../errors.js";
import { guardCallbacks } from "../guard-callbacks.js";
import { type Host, requireSynchronous } from "./host.js";
import { originalFor } from "./known-options.js";
import type { TelegramFileTransactionOptions, TelegramRenameRetryOptions } from "./types.js";

/** Taking a free guard is quicker than this, so a longer time is a wait. */
const SHORTEST_REPORTED_WAIT_MS = 1;

/** Tells the host's stall reporter how long `take` waited for the guard, and how long it then held it. */
function timed<T>(
  report: NonNullable<Host["recordTelegramSyncBlock"]>,
  operation: () => T,
  take: (operation: () => T) => T,
): T {
  const askedAt = performance.now();
  let takenAt: number | undefined;
  try {
    return take(() => ((takenAt = performance.now()), operation()));
  } finally {
    const endedAt = performance.now();
    const waitedMs = (takenAt ?? endedAt) - askedAt;
    if (waitedMs >= SHORTEST_REPORTED_WAIT_MS) report("transaction-lock-wait", Math.round(waitedMs));
    if (takenAt !== undefined) report("transaction-held", Math.round(endedAt - takenAt));
  }
}

export function withGuard<T>(
  host: Host,
  path: string,
  operation: () => T,
  options: TelegramFileTransactionOptions = {},
  privateFolder = false,
): T {
  const isStrict = host.generation.guards === "strict";
  const settings = {
    attempts: options.attempts ?? undefined,
    retryDelayMs: options.retryDelayMs ?? undefined,
    publishRename: options.publishRename ?? undefined,
    recoveryRename: options.recoveryRename ?? undefined,
    recoverAbandoned: !(isStrict && options.recoverAbandoned === false),
    isStrict,
    privateFolder,
  };
  const take = (run: () => T) => native.withGuard(host.createError, guardCallbacks, path, settings, run) as T;
  return host.recordTelegramSyncBlock
    ? timed(host.recordTelegramSyncBlock, operation, take)
    : take(operation);
}

export function withFileTransaction<T>(
  host: Host,
  path: string,
  operation: () => T,
  options?: TelegramFileTransactionOptions,
): T {
  const original = originalFor(host, "withTelegramFileTransaction", options);
  if (original) return original(path, operation, options);
  if (host.generation.stateTransaction === "injected" && (options?.kernel || options?.requireLegacyBarrier)) {
    throw new Error("A kernel lease needs pi-telegram's own locks module. Pass it as the `original` port.");
  }
  requireSynchronous(host, operation);
  return withGuard(host, path, () => operation(), options);
}

/** Holds the guard beside owners.json and, if that is a link, the one beside its target. */
export function withOwnersGuard<T>(host: Host, path: string, operation: () => T): T {
  const guards = native.guardPathsFor(host.createError, path);
  return guards.reduceRight((inner, guard) => () => withGuard(host, guard, inner), operation)();
}

/** Renames a path, retrying on `EPERM`, `EBUSY` and `EACCES`. Returns false on `ENOENT`. */
export function renameTelegramPathWithRetry(
  sourcePath: string,
  destinationPath: string,
  { rename, attempts, retryDelayMs }: TelegramRenameRetryOptions = {},
): boolean {
  return native.renameWithRetry(createError, sourcePath, destinationPath, rename, attempts, retryDelayMs);
}

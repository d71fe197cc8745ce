/** `pi-telegram-native/locks`: everything that `lib/locks.ts` exports in pi-telegram 0.52. */
import { bindTelegramLocks, type TelegramLocks } from "./bind.js";

export type { TelegramPathsPort } from "../paths.js";
export * from "./bind.js";
export type { TelegramHostGeneration } from "./generations.js";
export type { TelegramLocksPorts } from "./host.js";
export type * from "./polling/types.js";
export * from "./portless.js";
export type { TelegramStorage } from "./storage-types.js";
export type * from "./types.js";

// The type of each member of `TelegramLocks` has its full description.
const standalone = bindTelegramLocks();

/** Finds the leader's polling journal. */
export const createTelegramLeaderJournalPathResolver: TelegramLocks["createTelegramLeaderJournalPathResolver"] =
  standalone.createTelegramLeaderJournalPathResolver;
/** Ties the host's polling to the lease. */
export const createTelegramLockedPollingRuntime: TelegramLocks["createTelegramLockedPollingRuntime"] =
  standalone.createTelegramLockedPollingRuntime;
/** Creates a handle on the lease, kept in owners.json or in the version-2 state. */
export const createTelegramLockRuntime: TelegramLocks["createTelegramLockRuntime"] =
  standalone.createTelegramLockRuntime;
/** Changes one section of the version-2 state in one transaction. */
export const mutateTelegramRuntimeStateSection: TelegramLocks["mutateTelegramRuntimeStateSection"] =
  standalone.mutateTelegramRuntimeStateSection;
/** Reads owners.json as a whole. */
export const readLocks: TelegramLocks["readLocks"] = standalone.readLocks;
/** Reads the version-2 state as a whole. */
export const readTelegramRuntimeState: TelegramLocks["readTelegramRuntimeState"] =
  standalone.readTelegramRuntimeState;
/** Replaces a damaged version-2 state with an empty one, and keeps its bytes. */
export const resetDamagedTelegramRuntimeState: TelegramLocks["resetDamagedTelegramRuntimeState"] =
  standalone.resetDamagedTelegramRuntimeState;
/** Runs a synchronous operation under the cross-process guard at a path. */
export const withTelegramFileTransaction: TelegramLocks["withTelegramFileTransaction"] =
  standalone.withTelegramFileTransaction;

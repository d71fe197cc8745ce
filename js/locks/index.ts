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

const standalone = bindTelegramLocks();

export const createTelegramLeaderJournalPathResolver: TelegramLocks["createTelegramLeaderJournalPathResolver"] =
  standalone.createTelegramLeaderJournalPathResolver;
export const createTelegramLockedPollingRuntime: TelegramLocks["createTelegramLockedPollingRuntime"] =
  standalone.createTelegramLockedPollingRuntime;
export const createTelegramLockRuntime: TelegramLocks["createTelegramLockRuntime"] =
  standalone.createTelegramLockRuntime;
export const mutateTelegramRuntimeStateSection: TelegramLocks["mutateTelegramRuntimeStateSection"] =
  standalone.mutateTelegramRuntimeStateSection;
export const readLocks: TelegramLocks["readLocks"] = standalone.readLocks;
export const readTelegramRuntimeState: TelegramLocks["readTelegramRuntimeState"] =
  standalone.readTelegramRuntimeState;
export const resetDamagedTelegramRuntimeState: TelegramLocks["resetDamagedTelegramRuntimeState"] =
  standalone.resetDamagedTelegramRuntimeState;
export const withTelegramFileTransaction: TelegramLocks["withTelegramFileTransaction"] =
  standalone.withTelegramFileTransaction;

/** The exports that are the same whatever the ports. */
export { TelegramRuntimeStateError } from "../errors.js";
export * from "./authority.js";
export * from "./constants.js";
export {
  formatTelegramLockEntry,
  isProcessAlive,
  parseTelegramLockEntry,
  readTelegramLockJournalPath,
  writeLocks,
} from "./entries.js";
export { renameTelegramPathWithRetry, withTelegramFileTransaction } from "./guard.js";
export { createTelegramLockKeyResolver, resolveTelegramLockKey } from "./lease.js";
export { createTelegramLockedPollingRuntime } from "./polling/index.js";
export {
  mutateTelegramRuntimeStateSection,
  readTelegramRuntimeState,
  resetDamagedTelegramRuntimeState,
} from "./state.js";

/** The exports that are the same whatever the host. */
export { TelegramFileTransactionGuardError, TelegramRuntimeStateError } from "../errors.js";
export * from "./authority.js";
export * from "./constants.js";
export {
  formatTelegramLockEntry,
  isProcessAlive,
  parseTelegramLockEntry,
  readTelegramLockJournalPath,
  writeLocks,
} from "./entries.js";
export { renameTelegramPathWithRetry } from "./guard.js";
export { createTelegramLockKeyResolver, resolveTelegramLockKey } from "./lease.js";

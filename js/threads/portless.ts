/** The exports that are the same whatever the ports. */
export * from "./bot-api.js";
export {
  chooseTelegramThreadName,
  createTelegramThreadName,
  getTelegramThreadOwnerFromProfileKey,
  getTelegramThreadOwnerKey,
  getTelegramTopicIdentityName,
  getTelegramTopicName,
  getTelegramTopicThreadNameValidationError,
  getTelegramTopicTitleForThreadName,
  isTelegramTopicThreadNameValidForSlot,
  normalizeTelegramTopicTargetThreadName,
  type TelegramThreadNameInput,
} from "./names.js";
export { createTelegramTopicTargetRenamer } from "./renamer.js";
export { findCurrentTelegramInstanceThreadRecord, resolveTelegramInstanceThreadTarget } from "./selection.js";
export * from "./status.js";
export { createTelegramTopicTargetStore } from "./store.js";

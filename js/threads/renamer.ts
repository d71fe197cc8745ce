import {
  getTelegramTopicTitleForThreadName,
  isTelegramTopicThreadNameValidForSlot,
  normalizeTelegramTopicTargetThreadName,
} from "./names.js";
import { pinFile, requirePinned } from "./profiles.js";
import type { TelegramTopicTargetRenamerDeps, TelegramTopicTargetRenameRequest } from "./provision-types.js";
import type { TelegramTopicTargetRecord } from "./types.js";

/** Returns a function that renames a topic in Telegram and then in the store. An invalid name does nothing. */
export function createTelegramTopicTargetRenamer(
  deps: TelegramTopicTargetRenamerDeps,
): (request: TelegramTopicTargetRenameRequest) => Promise<TelegramTopicTargetRecord | undefined> {
  return async ({ target, threadName: requested, slot }) => {
    const threadName = normalizeTelegramTopicTargetThreadName(requested);
    if (!isTelegramTopicThreadNameValidForSlot(threadName, slot)) return undefined;
    const name = getTelegramTopicTitleForThreadName(threadName, slot ?? "", deps.topicNameTemplate);
    const pin = pinFile(deps.store);
    requirePinned(pin, "renaming");
    await deps.callApi("editForumTopic", {
      chat_id: target.chatId,
      message_thread_id: target.threadId,
      name,
    });
    // Another bot can have a topic with the same ids.
    requirePinned(pin, "renaming");
    return deps.store.renameByTarget(target, threadName);
  };
}

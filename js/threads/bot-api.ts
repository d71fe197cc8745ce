/** Reading the Bot API's requests and errors. */
import type { TelegramThreadTarget } from "./types.js";

const TOPIC_IS_GONE = /topic_id_invalid|(?:thread|topic) (?:not found|closed)|topic deleted/u;
const TOPICS_ARE_UNAVAILABLE =
  /not a forum|forum topic|topics are disabled|threaded mode|method is available only for/u;

const says = (error: unknown, phrases: RegExp): boolean =>
  error instanceof Error && phrases.test(error.message.toLowerCase());

/** A form body holds its ids as text. */
const toId = (value: unknown): unknown => (typeof value === "string" && value.trim() ? Number(value) : value);

/** The thread that a request's `chat_id` and `message_thread_id` name, as numbers or as text. */
export function getTelegramTargetFromApiBody(body: unknown): TelegramThreadTarget | undefined {
  const { chat_id: chat, message_thread_id: thread } = Object(body) as Record<string, unknown>;
  const target = { chatId: toId(chat), threadId: toId(thread) };
  return Object.values(target).every(Number.isInteger) ? (target as TelegramThreadTarget) : undefined;
}

/** Whether Telegram says that the topic is closed or deleted. */
export function isTelegramTopicTargetStaleError(error: unknown): boolean {
  return says(error, TOPIC_IS_GONE);
}

/** Whether Telegram says that this chat cannot have topics. */
export function isTelegramTopicModeUnavailableError(error: unknown): boolean {
  return says(error, TOPICS_ARE_UNAVAILABLE);
}

/**
 * Finds a record or a target among those that the caller passes in. A record is returned as it is, not as a
 * copy.
 */
import type { TelegramTarget, TelegramThreadTarget, TelegramTopicTargetRecord } from "./types.js";

export function findByTarget(
  records: readonly TelegramTopicTargetRecord[],
  wanted: TelegramTarget | undefined,
): TelegramTopicTargetRecord | undefined {
  return records.find(
    ({ target }) => target.threadId === wanted?.threadId && target.chatId === wanted.chatId,
  );
}

const namesThread = (target: TelegramTarget | undefined): target is TelegramThreadTarget =>
  typeof target?.threadId === "number";

/** The record of the preferred thread, or else the instance's active one. */
export function findCurrentTelegramInstanceThreadRecord(options: {
  records: readonly TelegramTopicTargetRecord[];
  instanceId: string;
  preferredTarget?: TelegramTarget;
}): TelegramTopicTargetRecord | undefined {
  const { records, instanceId, preferredTarget } = options;
  const preferred = namesThread(preferredTarget) ? findByTarget(records, preferredTarget) : undefined;
  return (
    preferred ?? records.find((record) => record.status === "active" && record.instanceId === instanceId)
  );
}

/** The thread that an instance speaks in: as a follower, else by its record, else as the leader. */
export function resolveTelegramInstanceThreadTarget(options: {
  followerTarget?: TelegramTarget;
  leaderTarget?: TelegramTarget;
  currentRecord?: TelegramTopicTargetRecord;
}): TelegramThreadTarget | undefined {
  const { followerTarget, currentRecord, leaderTarget } = options;
  const chosen = namesThread(followerTarget) ? followerTarget : (currentRecord?.target ?? leaderTarget);
  if (!namesThread(chosen) || typeof chosen.chatId !== "number") return undefined;
  return { chatId: chosen.chatId, threadId: chosen.threadId };
}

/** The slot and name that a leader's roster gives a follower's thread. The roster may have any shape. */
export function findFollowerHint(
  roster: unknown,
  { chatId, threadId }: TelegramTarget,
): { slot?: string; threadName?: string } | undefined {
  const { busFollowers } = Object(roster);
  const ifNumber = (id: unknown) => (typeof id === "number" ? id : undefined);
  const follower = (Array.isArray(busFollowers) ? busFollowers : []).findLast(
    (each) => each?.target?.chatId === chatId && ifNumber(each.target.threadId) === threadId,
  );
  if (!follower) return undefined;
  const textsOf = (key: string) =>
    [follower.target[key], follower[key]].filter((it) => typeof it === "string");
  const [slot, [threadName]] = [textsOf("slot").find((text) => /^[A-Z]$/u.test(text)), textsOf("threadName")];
  return { ...(slot && { slot }), ...(threadName && { threadName }) };
}

/** The rows of the host's status display. Each row shares its `target` with the entry it was made from. */
import { chooseTelegramThreadName, ifValidName } from "./names.js";
import { findByTarget } from "./selection.js";
import type {
  TelegramTarget,
  TelegramThreadReservation,
  TelegramTopicSyncObservation,
  TelegramTopicTargetRecord,
} from "./types.js";

export interface TelegramThreadStatusFollowerView {
  instanceId: string;
  cwd?: string;
  lastHeartbeatMs: number;
  target?: TelegramTarget;
  protocol?: { protocolVersion: number; runtimeBuild: string; capabilities: string[] };
}

export interface TelegramThreadStatusFollower extends TelegramThreadStatusFollowerView {
  slot?: string;
  threadName?: string;
  status?: string;
}

export type TelegramThreadStatusTarget = Omit<
  TelegramTopicTargetRecord,
  "profileKey" | "owner" | "createdAtMs" | "updatedAtMs" | "lastError" | "rerouteConfirmedAtMs"
>;

export type TelegramThreadStatusReservation = Omit<TelegramThreadReservation, "createdAtMs" | "updatedAtMs">;

const displayName = (name: string | undefined, slot: string | undefined): string | undefined =>
  ifValidName(name) ?? chooseTelegramThreadName({ slot });

/** Each follower, with the slot, name and status of its thread. */
export function listTelegramThreadStatusFollowers(options: {
  followers: readonly TelegramThreadStatusFollowerView[];
  records: readonly TelegramTopicTargetRecord[];
}): TelegramThreadStatusFollower[] {
  return options.followers.map(({ instanceId, cwd, lastHeartbeatMs, target, protocol }) => {
    const { slot, status, threadName: ownName } = findByTarget(options.records, target) ?? {};
    const threadName = displayName(ownName, slot);
    return {
      instanceId,
      cwd,
      lastHeartbeatMs,
      target,
      ...(protocol && { protocol }),
      slot,
      threadName,
      status,
    };
  });
}

/** Each thread. One without a valid name shows a ready-made name of its slot. */
export function listTelegramThreadStatusTargets(
  records: readonly TelegramTopicTargetRecord[],
): TelegramThreadStatusTarget[] {
  return records.map(
    ({
      instanceId,
      status,
      target,
      slot,
      threadName,
      syncStatus,
      lastSyncObservedAtMs,
      lastSyncProbeAtMs,
      lastSyncError,
      lastReconcileAction,
    }) => ({
      instanceId,
      status,
      target,
      slot,
      threadName: displayName(threadName, slot),
      syncStatus,
      lastSyncObservedAtMs,
      lastSyncProbeAtMs,
      lastSyncError,
      lastReconcileAction,
    }),
  );
}

/** Each reservation, without its dates. */
export function listTelegramThreadStatusReservations(
  reservations: readonly TelegramThreadReservation[],
): TelegramThreadStatusReservation[] {
  return reservations.map(({ target, slot, reason, instanceId, expiresAtMs, lastReconcileAction }) => {
    return { target, slot, reason, instanceId, expiresAtMs, lastReconcileAction };
  });
}

/** Each observation, with all of its keys present. */
export function listTelegramThreadStatusObservations(
  observations: readonly TelegramTopicSyncObservation[],
): TelegramTopicSyncObservation[] {
  return observations.map(
    ({ target, syncStatus, observedAtMs, instanceId, slot, lastSyncError, lastReconcileAction }) => {
      return { target, syncStatus, observedAtMs, instanceId, slot, lastSyncError, lastReconcileAction };
    },
  );
}

/** The types of what the thread store keeps. */

/** A chat, or a thread in one. */
export interface TelegramTarget {
  chatId: number;
  threadId?: number;
}

export type TelegramThreadTarget = TelegramTarget & { threadId: number };

/** Records that are `offline`, `stale` or `failed` are not kept; their name and slot are. */
export type TelegramTopicTargetStatus =
  "active" | "starting" | "pending" | "probe-required" | "offline" | "stale" | "failed";

export type TelegramTopicSyncStatus = "open" | "closed" | "deleted" | "unknown";

export type TelegramThreadOwner =
  | { kind: "leader"; cwd?: string; instanceId?: string; telegramProfile?: string }
  | { kind: "manual-follower"; instanceId: string; telegramProfile?: string }
  | { kind: "pending-topic"; chatId: number; threadId: number }
  | { kind: "legacy"; key: string };

/** One owner's thread. */
export interface TelegramTopicTargetRecord {
  /** The owner's key, despite the name. It is derived from `owner` when there is one, and is not stored. */
  profileKey: string;
  owner?: TelegramThreadOwner;
  target: TelegramThreadTarget;
  status: TelegramTopicTargetStatus;
  createdAtMs: number;
  updatedAtMs: number;
  threadName?: string;
  instanceId?: string;
  /** A letter from A to Z. */
  slot?: string;
  lastError?: string;
  syncStatus?: TelegramTopicSyncStatus;
  lastSyncObservedAtMs?: number;
  lastSyncProbeAtMs?: number;
  lastSyncError?: string;
  lastReconcileAction?: string;
  rerouteConfirmedAtMs?: number;
}

/** The name and slot that an owner had last. */
export interface TelegramThreadIdentityRecord {
  profileKey: string;
  threadName?: string;
  slot?: string;
  updatedAtMs: number;
}

/** Keeps a slot out of use until it expires. */
export interface TelegramThreadReservation {
  target: TelegramThreadTarget;
  slot: string;
  reason: string;
  createdAtMs: number;
  updatedAtMs: number;
  expiresAtMs?: number;
  instanceId?: string;
  lastReconcileAction?: string;
}

/** A topic that is being created. It is saved first, so that no successor creates a second one. */
export interface TelegramThreadPendingProvision {
  id: string;
  owner: "leader" | "manual-follower";
  instanceId: string;
  profileKey?: string;
  /** `ambiguous`: Telegram may or may not have created the topic. */
  status?: "in-flight" | "ambiguous";
  threadName?: string;
  slot?: string;
  target?: TelegramThreadTarget;
  startedAtMs: number;
  expiresAtMs?: number;
  leaderEpoch?: number | string;
}

/** A topic that is to be deleted. */
export interface TelegramThreadCleanupIntent {
  id: string;
  owner: "leader" | "manual-follower";
  instanceId: string;
  runtimeGeneration: string;
  profileKey?: string;
  target: TelegramThreadTarget;
  requestedAtMs: number;
}

/** What was last seen of a topic whose record was dropped. */
export interface TelegramTopicSyncObservation {
  target: TelegramThreadTarget;
  syncStatus: TelegramTopicSyncStatus;
  observedAtMs: number;
  instanceId?: string;
  slot?: string;
  lastSyncError?: string;
  lastReconcileAction?: string;
}

export type TelegramBotThreadMode = "unknown" | "enabled" | "disabled";

export interface TelegramBotStateSnapshot {
  threadMode: TelegramBotThreadMode;
  updatedAtMs?: number;
  /** The slot given out last. */
  lastSlot?: string;
  lastReconcileAction?: string;
}

/** The host's description of itself, which is written as it is. */
export interface TelegramThreadStatusSnapshot {
  runtime?: Record<string, unknown>;
  liveRoster?: Record<string, unknown>;
  diagnostics?: Record<string, unknown>;
}

export interface TelegramTopicTargetFile extends TelegramThreadStatusSnapshot {
  version: 1;
  source: "snapshot";
  writtenAtMs: number;
  bot: TelegramBotStateSnapshot;
  threads: TelegramTopicTargetRecord[];
  identities?: TelegramThreadIdentityRecord[];
  reservations?: TelegramThreadReservation[];
  pendingProvisions?: TelegramThreadPendingProvision[];
  pendingCleanups?: TelegramThreadCleanupIntent[];
  syncObservations?: TelegramTopicSyncObservation[];
}

export interface TelegramTopicTargetStoreOptions {
  /** The thread file, or a function that gives the active profile's. Each file has its own threads. */
  path: string | (() => string);
  getNowMs?: () => number;
  /** When this is false, `persist` gives up its changes and reloads. */
  canPersist?: () => boolean;
  /** Runs `commit` under the lease, and returns false if the lease was lost. */
  commitPersist?: (commit: () => void) => boolean;
}

/** Changes stay in memory until `persist`. Results are copies, and methods work unbound. */
export interface TelegramTopicTargetStore {
  /** Reads the file, unless it has been loaded already and there are unsaved changes. */
  load: () => Promise<void>;
  /** Gives up the changes made so far, and reads the file. */
  refresh?: () => Promise<void>;
  /** Merges the changes with whatever the active profile's file holds by now. Persists run in order. */
  persist: () => Promise<void>;
  list: () => TelegramTopicTargetRecord[];
  /** What the last leader's roster said of a follower's thread. */
  getFollowerRecoveryHintByTarget?: (
    target: TelegramTarget,
  ) => { slot?: string; threadName?: string } | undefined;
  listReservations: () => TelegramThreadReservation[];
  listPendingProvisions: () => TelegramThreadPendingProvision[];
  listPendingCleanups: () => TelegramThreadCleanupIntent[];
  listSyncObservations: () => TelegramTopicSyncObservation[];
  /** Replaces any reservation of the same slot or thread. */
  reserveThread: (reservation: TelegramThreadReservation) => void;
  upsertPendingProvision: (provision: TelegramThreadPendingProvision) => void;
  /** Notes a created topic in a file of its own, which needs no lease. */
  recordPendingProvisionTargetRecovery: (
    provision: TelegramThreadPendingProvision,
    target: TelegramThreadTarget,
  ) => Promise<boolean>;
  removePendingProvision: (id: string) => boolean;
  upsertPendingCleanup: (intent: TelegramThreadCleanupIntent) => void;
  removePendingCleanup: (id: string) => boolean;
  getBotState: () => TelegramBotStateSnapshot;
  setBotState: (state: Partial<TelegramBotStateSnapshot>) => void;
  setStatusSnapshot: (snapshot: TelegramThreadStatusSnapshot) => void;
  getByProfileKey: (profileKey: string) => TelegramTopicTargetRecord | undefined;
  getActiveByInstanceId: (instanceId: string) => TelegramTopicTargetRecord | undefined;
  getIdentityByProfileKey: (profileKey: string) => TelegramThreadIdentityRecord | undefined;
  forgetIdentityByProfileKey: (profileKey: string) => boolean;
  /** Displaces other records of the same thread, and the instance's other thread. */
  upsert: (record: TelegramTopicTargetRecord) => TelegramTopicTargetRecord;
  /** Returns how many records it dropped. */
  markOfflineByInstanceId: (instanceId: string) => number;
  /** Drops the thread's record and leaves a sync observation. */
  markStaleByTarget: (
    target: TelegramTarget,
    syncStatus?: TelegramTopicSyncStatus,
    lastSyncError?: string,
  ) => boolean;
  markActiveByTarget: (target: TelegramTarget) => boolean;
  renameByTarget: (target: TelegramTarget, threadName: string) => TelegramTopicTargetRecord | undefined;
  /** Suggests a slot without taking it; `undefined` when all 26 are taken. */
  allocateSlot: (profileKey: string, preferredSlot?: string) => string | undefined;
  /** Gives the instance a pending thread that nobody has. */
  claimReusableTarget: (instanceId: string, threadName?: string) => TelegramTopicTargetRecord | undefined;
}

/** This package's own store, which has every optional method. */
export interface TelegramNativeTopicTargetStore extends Required<TelegramTopicTargetStore> {
  removeReservationByTarget: (target: TelegramTarget) => boolean;
}

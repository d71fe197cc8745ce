/** The types of provisioning and renaming, and of the host's ports that they use. */
import type { TelegramPathsPort } from "../paths.js";
import type {
  TelegramTarget,
  TelegramThreadOwner,
  TelegramThreadPendingProvision,
  TelegramThreadReservation,
  TelegramThreadTarget,
  TelegramTopicTargetRecord,
  TelegramTopicTargetStore,
} from "./types.js";

/** Calls a Bot API method. */
export type TelegramCallApi = <TResponse>(
  method: string,
  body: Record<string, unknown>,
) => Promise<TResponse>;

export interface TelegramTopicTargetProvisionRequest {
  instanceId: string;
  owner?: TelegramThreadOwner;
  profileKey: string;
  threadName?: string;
  preferredSlot?: string;
}

export interface TelegramTopicTargetProvisionResult {
  target: TelegramThreadTarget;
  reused: boolean;
  record: TelegramTopicTargetRecord;
}

export type TelegramTopicTargetProvisioner = (
  request: TelegramTopicTargetProvisionRequest,
) => Promise<TelegramTopicTargetProvisionResult>;

export interface TelegramTopicTargetProvisionerDeps {
  topicChatId: number;
  store: Pick<
    TelegramTopicTargetStore,
    | "allocateSlot"
    | "claimReusableTarget"
    | "forgetIdentityByProfileKey"
    | "getActiveByInstanceId"
    | "getByProfileKey"
    | "getIdentityByProfileKey"
    | "list"
    | "listPendingProvisions"
    | "markStaleByTarget"
    | "persist"
    | "recordPendingProvisionTargetRecovery"
    | "removePendingProvision"
    | "upsert"
    | "upsertPendingProvision"
  >;
  callApi: <TResponse>(
    method: string,
    body: Record<string, unknown>,
    options?: { maxAttempts?: number },
  ) => Promise<TResponse>;
  /** May use `{threadName}`, `{slot}`, `{profileKey}` and `{instanceId}`. */
  topicNameTemplate?: string;
  /** Without it, records are dated 0. */
  getNowMs?: () => number;
  getRandom?: () => number;
  /** Provisioning fails as soon as this is `undefined` or changes. */
  getCurrentLeaderEpoch?: () => number | string | undefined;
  /** Whether a pending thread may be claimed instead of creating a topic. Default true. */
  claimPendingTargets?: boolean;
}

export interface TelegramTopicTargetRenameRequest {
  target: TelegramThreadTarget;
  threadName: string;
  slot?: string;
}

export interface TelegramTopicTargetRenamerDeps {
  store: Pick<TelegramTopicTargetStore, "renameByTarget">;
  callApi: TelegramCallApi;
  topicNameTemplate?: string;
}

/** As much of the host's reconciliation plan as this package reads. */
export interface TelegramReconciliationPlan {
  actions: { kind: string; target: TelegramThreadTarget; leaderEpoch?: number | string }[];
}

/** `TPlan` and `TMachineState` are the types of the host's reconciler. */
export interface TelegramOwnTopicProvisionDeps<TPlan = TelegramReconciliationPlan, TMachineState = unknown> {
  getAllowedUserId: () => number | undefined;
  instanceId: string;
  cwd?: string;
  telegramProfile?: string;
  getNowMs?: () => number;
  getRandom?: () => number;
  getCurrentLeaderEpoch?: () => number | string | undefined;
  getThreadReconciliationMachineState?: () => TMachineState | undefined;
  recordThreadReconciliationPlan?: (plan: TPlan) => void;
  store: TelegramTopicTargetStore;
  callApi: TelegramCallApi;
  recordEvent: (category: string, message: string, details?: Record<string, unknown>) => void;
}

export interface TelegramOwnTopicProvisionResult {
  target: TelegramThreadTarget;
  slot: string;
  threadName?: string;
  reused: boolean;
}

export interface TelegramReconciliationInput {
  nowMs: number;
  currentLeaderEpoch?: number | string;
  previousState?: unknown;
  records: readonly { target: TelegramThreadTarget; status: TelegramTopicTargetRecord["status"] }[];
  reservations?: readonly Pick<TelegramThreadReservation, "target" | "expiresAtMs">[];
  pendingProvisions?: readonly TelegramThreadPendingProvision[];
  proactiveReservationCleanup?: boolean;
  previousLeaderCleanup?: { currentInstanceId: string };
}

export interface TelegramReconciliationEffects {
  callApi?: TelegramCallApi;
  markStaleByTarget?: (
    target: TelegramThreadTarget,
    syncStatus?: "closed" | "deleted",
    lastSyncError?: string,
  ) => boolean;
  removePendingProvisionById?: (id: string) => boolean;
  persist?: () => Promise<void>;
  getCurrentLeaderEpoch?: () => number | string | undefined;
  recordRuntimeEvent?: (category: string, error: unknown, details?: Record<string, unknown>) => void;
}

/** The host's `lib/thread-reconciler.ts`: the only code that deletes a topic. */
export interface TelegramReconcilerPort {
  planThreadReconciliation(input: TelegramReconciliationInput): TelegramReconciliationPlan;
  applyThreadReconciliationPlan(
    plan: TelegramReconciliationPlan,
    effects: TelegramReconciliationEffects,
  ): Promise<{ incompleteActions?: unknown[] }>;
}

/** The thread that a leader passes from one of its sessions to the next. */
export interface TelegramLeaderSessionHandoff {
  pid: number;
  instanceId: string;
  createdAtMs: number;
  profileKey: string;
  target: TelegramTarget & { threadId: number };
  slot?: string;
  threadName?: string;
}

/** The functions of these names in the host's `lib/threads.ts`. */
export interface TelegramLeaderSessionHandoffPort {
  getTelegramLeaderSessionHandoff(): TelegramLeaderSessionHandoff | undefined;
  setTelegramLeaderSessionHandoff(handoff: TelegramLeaderSessionHandoff | undefined): void;
  isTelegramLeaderSessionHandoffFresh(handoff: TelegramLeaderSessionHandoff | undefined): boolean;
}

export interface TelegramThreadsPorts {
  /** The host's `lib/paths.ts`. Without it, thread files are where pi-telegram 0.36.10 has them. */
  paths?: Partial<TelegramPathsPort>;
  /** Needed by `provisionOwnBusTopic`. */
  reconciler?: TelegramReconcilerPort;
  /** Needed by `provisionOwnBusTopic`. */
  leaderSessionHandoff?: TelegramLeaderSessionHandoffPort;
  /** The host's class, which is new after each reload. Needed to create a topic. */
  TelegramApiCommitUnknownError?: new (method: string, cause: unknown) => Error;
}

/** The types of the polling runtime. */
import type { TelegramLockContext, TelegramLockEntry, TelegramLockRuntimeWithoutJournal } from "../types.js";

export interface TelegramLockedPollingStartOptions {
  /** Take the lease from the leader that held it when the last start was refused. */
  force?: boolean;
  forceFreshLeaderThread?: boolean;
  requestedThreadName?: string;
  election?: { expectedOwner?: TelegramLockEntry };
  /** Runs with the lease held, before polling starts. */
  onAcquired?: () => Promise<void> | void;
}

export type TelegramLockedPollingStartResult =
  | { ok: true; message?: string; canTakeover?: false }
  | { ok: false; message: string; canTakeover?: boolean; owner?: string };

/** Joins a leader as a follower. `undefined` means that following does not apply. */
export type TelegramFollowerRegistration<TContext> = (
  ctx: TContext,
  owner: TelegramLockEntry,
) => boolean | undefined | Promise<boolean | undefined>;

export interface TelegramLockedPollingRuntime<TContext extends TelegramLockContext> {
  /** Takes the lease and polls, or follows the process that has it. */
  start: (
    ctx: TContext,
    options?: TelegramLockedPollingStartOptions,
  ) => Promise<TelegramLockedPollingStartResult>;
  /** Stops polling and releases the lease. Rejects if a start overtakes it. */
  stop: () => Promise<string>;
  /** A stop to run later, which any start in the meantime cancels. */
  captureStop: () => { isCurrent: () => boolean; stop: () => Promise<string> };
  /** Stops polling and keeps the lease. */
  suspend: () => Promise<void>;
  /** Whether a suspension has finished with nothing else under way. */
  isSuspended: () => boolean;
  /** A check that holds until this run of polling is suspended, restarted or loses the lease. */
  captureTransportAuthority: (ctx: TContext) => (() => boolean) | undefined;
  /** Gives up the lease because Telegram keeps reporting another poller. */
  onPersistentConflict: (ctx: TContext, count: number) => Promise<void>;
  /** Resumes leading or following in the background, if this session did so before. */
  onSessionStart: (_event: unknown, ctx: TContext) => Promise<void>;
  registerFollowerWithOwner?: TelegramFollowerRegistration<TContext>;
  restoreFollowerWithOwner?: TelegramFollowerRegistration<TContext>;
  stopFollowerRegistration?: () => void;
}

export interface TelegramLockedPollingRuntimeDeps<TContext extends TelegramLockContext> {
  lock: TelegramLockRuntimeWithoutJournal<TContext>;
  /** Runs before each start that is not an election, and returns whether it reset anything. */
  resetDamagedState?: () => boolean;
  hasBotToken: () => boolean;
  getBotTokenDiagnostic?: () => string | undefined;
  canStartPolling?: (ctx: TContext) => boolean;
  isContextCurrent?: (ctx: TContext) => boolean;
  formatStartBlockedMessage?: (ctx: TContext) => string;
  startPolling: (ctx: TContext, options?: TelegramLockedPollingStartOptions) => void | Promise<void>;
  stopPolling: () => Promise<void>;
  registerFollowerWithOwner?: TelegramFollowerRegistration<TContext>;
  restoreFollowerWithOwner?: TelegramFollowerRegistration<TContext>;
  stopFollowerRegistration?: () => void;
  onTransportAvailabilityChanged?: () => void;
  transportMonitor?: { start: (ctx: TContext) => void; stop: () => void };
  updateStatus: (ctx: TContext) => void;
  recordRuntimeEvent?: (category: string, error: unknown, details?: Record<string, unknown>) => void;
  /** Default {@link TELEGRAM_OWNERSHIP_CHECK_MS}. */
  ownershipCheckMs?: number;
  /** Default {@link TELEGRAM_OWNERSHIP_REFRESH_MS}. */
  ownershipRefreshMs?: number;
}

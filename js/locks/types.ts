/** The types of the lease, the guard and the version-2 state. */

/** A stand-in for `fs.renameSync`. */
export type TelegramRename = (oldPath: string, newPath: string) => void;

export interface TelegramRenameRetryOptions {
  rename?: TelegramRename;
  /** Default 5. */
  attempts?: number;
  /** The pause grows by this much with each try. Default 25. */
  retryDelayMs?: number;
}

export interface TelegramFileTransactionOptions {
  /** Used for the renames that remove a dead holder's guard. */
  recoveryRename?: TelegramRename;
  /** Used for the rename that puts the guard in place. */
  publishRename?: TelegramRename;
  /** Default 80. */
  attempts?: number;
  /** Default 25. A guard that is released sooner is taken sooner. */
  retryDelayMs?: number;
  /** From 0.59: with `false`, a dead holder's guard is waited for like any other. */
  recoverAbandoned?: boolean;
  /** From 0.59.3: the host's kernel lease. A call that has it goes to the `original` port. */
  kernel?: object;
  requireLegacyBarrier?: true;
}

/** Refuses a function that returns a promise, since it would run on after the guard is released. */
export type SynchronousCallback<T, Awaited> = (() => T | PromiseLike<Awaited>) &
  ([Awaited] extends [never] ? unknown : "This callback must not be async.");

export type TelegramRuntimeStateTransactionOptions = Pick<TelegramFileTransactionOptions, "recoverAbandoned">;

/** Runs `operation` while no other process can write the state at `path`. */
export type TelegramRuntimeStateTransaction = <T>(
  path: string,
  operation: () => T,
  options?: TelegramRuntimeStateTransactionOptions,
) => T;

export interface TelegramRuntimeStateAccess {
  transact: TelegramRuntimeStateTransaction;
  /** Throws if the switch to the host's kernel lease has begun but is not complete. */
  assertAuthority: (path: string) => void;
}

export type TelegramRuntimeStateSection = "transport" | "workspace" | "admission" | "runtime";

/** One profile's sections. Each is validated by the code that uses it. */
export type TelegramRuntimeStateProfile = Partial<Record<TelegramRuntimeStateSection, unknown>>;

export interface TelegramRuntimeStateFile {
  version: 2;
  profiles: Record<string, TelegramRuntimeStateProfile>;
}

export interface TelegramRuntimeStateMutation<T> {
  /** The section's next value; `undefined` removes it. */
  value: unknown;
  /** Handed back to the caller as it is. */
  result: T;
}

/** Gets copies of the section and of its whole profile. It must not be async. */
export type TelegramRuntimeStateSectionReducer<T> = (
  current: unknown,
  observed: Readonly<TelegramRuntimeStateProfile>,
) => TelegramRuntimeStateMutation<T>;

export interface TelegramRuntimeStatePublicationOptions {
  /** Whether the caller may still write. It is asked before and after every step. */
  isCurrent: () => boolean;
  /** From 0.59.3: the write runs in this, and takes no guard of its own. */
  stateTransaction?: TelegramRuntimeStateTransaction;
  onPublicationBoundary?: (boundary: "before-write" | "after-write-before-rename" | "after-rename") => void;
  publishRename?: TelegramRename;
}

export interface TelegramOwnedStatePublicationOptions extends TelegramRuntimeStatePublicationOptions {
  /** Nothing is committed unless the runtime is on this file and profile. */
  expectedScope?: { path: string; profile: string };
}

export type TelegramOwnedStatePublicationResult<T> = { committed: false } | { committed: true; result: T };

/** A profile's lease, as it is stored. */
export interface TelegramLockEntry {
  pid: number;
  cwd?: string;
  instanceId?: string;
  heartbeatMs?: number;
  /** New for each term of leadership. */
  leaderEpoch?: number | string;
  /**
   * The runtime's serial. It orders the runtimes of one process, so that a reload can replace an older one.
   */
  runtimeGeneration?: number;
  busSocketPath?: string;
  busSecret?: string;
  /** The polling journal. It passes from each leader to the next. */
  journalPath?: string;
}

export interface TelegramLockContext {
  cwd: string;
}

export type TelegramLockState =
  | { kind: "inactive" }
  | { kind: "active-here"; lock: TelegramLockEntry }
  | { kind: "active-elsewhere"; lock: TelegramLockEntry }
  | { kind: "stale"; lock: TelegramLockEntry };

export interface TelegramLockAcquireOptions {
  /** Replace a live leader, if it is `expectedOwner`. */
  force?: boolean;
  expectedOwner?: TelegramLockEntry;
  /** Win only if there is no leader, or the leader is `expectedOwner` and is stale. */
  election?: boolean;
  /** From 0.54: a live leader that does not answer. It counts as stale while it is still the leader. */
  unresponsiveOwner?: TelegramLockEntry;
}

export type TelegramLockAcquireResult =
  { ok: true; lock: TelegramLockEntry; replacedStale: boolean } | { ok: false; lock: TelegramLockEntry };

/** Every method that a lock runtime has in some generation. They work unbound. */
export interface TelegramLockMethods<TContext extends TelegramLockContext> {
  acquire: (ctx: TContext, options?: TelegramLockAcquireOptions) => TelegramLockAcquireResult;
  /** Returns how the lease stood before. `owns` is false from here on, even if this throws. */
  release: () => TelegramLockState;
  getState: () => TelegramLockState;
  getStatusLabel: () => string;
  getOwnedLeaderEpoch: () => number | string | undefined;
  /** Whether the file names this runtime now. A file that cannot be read gives false. */
  owns: (ctx?: TelegramLockContext) => boolean;
  /** Runs `commit` under the guard if this runtime holds the lease. */
  commitIfOwned: (commit: () => void) => boolean;
  /** Changes a section of the version-2 state if this runtime holds the lease throughout. */
  publishStateSectionIfOwned?: <T>(
    section: "workspace" | "runtime",
    mutate: TelegramRuntimeStateSectionReducer<T>,
    options: TelegramOwnedStatePublicationOptions,
  ) => TelegramOwnedStatePublicationResult<T>;
  /** Renews the lease, with a heartbeat before 0.54. False means that the lease is definitely not ours. */
  refresh: (ctx?: TelegramLockContext) => boolean;
  /** The polling journal that the active profile names, whoever leads. */
  getJournalPath: () => string | undefined;
  /** The state file and the active profile; nothing for owners.json. */
  getStorageScope: () => { path: string; profile: string } | undefined;
  /** A check that `owner` still leads the profile that is active now, on the same bus. Once false, it stays false. */
  captureFollowerRegistrationScope: (owner: TelegramLockEntry) => () => boolean;
}

/** One process's handle on the lease, as a caller gets it who names no generation. */
export interface TelegramLockRuntime<TContext extends TelegramLockContext> extends Omit<
  TelegramLockMethods<TContext>,
  "commitIfOwned" | "getStorageScope" | "captureFollowerRegistrationScope"
> {
  /** Runs `commit` under the guard if this runtime holds the lease. */
  commitIfOwned: <T, Awaited = never>(commit: SynchronousCallback<T, Awaited>) => boolean;
}

/** A lock runtime as 0.36.10 knew it, for the functions that need no more. */
export type TelegramLockRuntimeWithoutJournal<TContext extends TelegramLockContext> = Omit<
  TelegramLockRuntime<TContext>,
  "getJournalPath"
> &
  Partial<Pick<TelegramLockRuntime<TContext>, "getJournalPath">>;

export interface TelegramLockRuntimeOptions {
  /** The profile, or a function that gives the active one. Default `"default"`. */
  key?: string | (() => string | undefined);
  /** Keep the lease in this owners.json. */
  locksPath?: string;
  /** Keep the lease in this version-2 state instead. */
  statePath?: string;
  statePublication?: Pick<TelegramRuntimeStatePublicationOptions, "onPublicationBoundary" | "publishRename">;
  /** From 0.59.3: every write of the state runs in this. */
  stateTransaction?: TelegramRuntimeStateTransaction;
  /** From 0.59.3: runs before and after each read of the lease. A throw revokes the lease until the next `acquire`. */
  assertStateAuthority?: (path: string) => void;
  /** An older release's owners.json. It is only read, and a live leader there blocks `acquire`. */
  legacyLocksPath?: string;
  pid?: number;
  isProcessAlive?: (pid: number) => boolean;
  /** Without one, the entry has no heartbeat and no epoch. */
  instanceId?: string;
  busSocketPath?: string;
  busSecret?: string;
  getNowMs?: () => number;
  mintLeaderEpoch?: () => number | string;
  runtimeGeneration?: number;
  /** A leader whose heartbeat is older than this is stale, even if its PID lives. */
  staleHeartbeatMs?: number;
  /** Names the polling journal, when there is none to inherit. */
  createJournalPath?: (ctx: TelegramLockContext) => string | undefined;
}

export interface TelegramActiveProfileGetter {
  getActiveProfileName: () => string | undefined;
}

export interface TelegramLockOwnershipGuard<TContext extends TelegramLockContext> {
  ownsContext: (ctx: TContext) => boolean;
}

export interface TelegramLockContextStore<TContext extends TelegramLockContext> {
  get: () => TContext | undefined;
}

export interface TelegramOwnedStateSessionPort<TContext extends TelegramLockContext> {
  get: () => TContext | undefined;
  getGeneration: () => number;
  isCurrent: (ctx: TContext, generation?: number) => boolean;
}

export interface TelegramLeaderJournalPathResolverDeps {
  getNamedJournalPath: () => string | undefined;
  getSessionId: () => string | undefined;
  getProfileName: () => string | undefined;
}

export interface TelegramLeaderJournalPathResolver {
  /** For the lock runtime's option of this name. */
  createJournalPath: () => string | undefined;
  /** The journal to poll into. */
  resolve(profileName?: string): string;
}

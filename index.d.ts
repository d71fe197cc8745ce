// Built from js/ by `npm run build`.
declare const GENERATIONS: {
	readonly "0.28": {
		readonly heartbeats: true;
		readonly guards: "lenient";
		readonly stateTransaction: "none";
		readonly replaces: "modules";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh"
		];
	};
	readonly "0.37": {
		readonly heartbeats: true;
		readonly guards: "lenient";
		readonly stateTransaction: "none";
		readonly replaces: "storage";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh"
		];
	};
	readonly "0.52": {
		readonly heartbeats: true;
		readonly guards: "lenient";
		readonly stateTransaction: "none";
		readonly replaces: "storage";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime",
			"readTelegramRuntimeState",
			"mutateTelegramRuntimeStateSection",
			"resetDamagedTelegramRuntimeState"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh",
			"getJournalPath",
			"publishStateSectionIfOwned"
		];
	};
	readonly "0.54": {
		readonly heartbeats: false;
		readonly guards: "lenient";
		readonly stateTransaction: "none";
		readonly replaces: "storage";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime",
			"readTelegramRuntimeState",
			"mutateTelegramRuntimeStateSection",
			"resetDamagedTelegramRuntimeState"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh",
			"getJournalPath",
			"publishStateSectionIfOwned"
		];
	};
	readonly "0.59": {
		readonly heartbeats: false;
		readonly guards: "strict";
		readonly stateTransaction: "none";
		readonly replaces: "storage";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime",
			"readTelegramRuntimeState",
			"mutateTelegramRuntimeStateSection",
			"resetDamagedTelegramRuntimeState"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh",
			"getJournalPath",
			"publishStateSectionIfOwned",
			"getStorageScope",
			"captureFollowerRegistrationScope"
		];
	};
	readonly "0.59.3": {
		readonly heartbeats: false;
		readonly guards: "strict";
		readonly stateTransaction: "injected";
		readonly replaces: "storage";
		readonly exports: readonly [
			"withTelegramFileTransaction",
			"createTelegramLockRuntime",
			"readTelegramRuntimeState",
			"mutateTelegramRuntimeStateSection",
			"resetDamagedTelegramRuntimeState",
			"withTelegramRuntimeStateTransaction",
			"createTelegramRuntimeStateAccess"
		];
		readonly methods: readonly [
			"acquire",
			"release",
			"getState",
			"getStatusLabel",
			"getOwnedLeaderEpoch",
			"owns",
			"commitIfOwned",
			"refresh",
			"getJournalPath",
			"publishStateSectionIfOwned",
			"getStorageScope",
			"captureFollowerRegistrationScope"
		];
	};
};
/** A range of pi-telegram's releases, named after the first of them. */
export type TelegramHostGeneration = keyof typeof GENERATIONS;
/** A refusal or an uncertain outcome of a call on the version-2 state. */
export declare class TelegramRuntimeStateError extends Error {
	/**
	 * - `invalid`: a bad argument or a malformed file. Nothing was written.
	 * - `authority-changed`: `isCurrent` turned false. Nothing was written.
	 * - `publication-unknown`: the new state may or may not be in place; see `cause`.
	 */
	readonly code: "invalid" | "authority-changed" | "publication-unknown";
	constructor(code: TelegramRuntimeStateError["code"], message: string, options?: {
		cause?: unknown;
	});
}
/** From 0.59: a guard that breaks the protocol's rules. It is never removed. */
export declare class TelegramFileTransactionGuardError extends Error {
	readonly code = "guard-unverifiable";
	/** The guard's path. */
	readonly resource: string;
	readonly reason: "invalid-layout" | "invalid-owner" | "unavailable-owner";
	readonly phase: "acquire" | "release";
	constructor(resource: string, reason: TelegramFileTransactionGuardError["reason"], { phase, ...options }?: {
		cause?: unknown;
		phase?: "acquire" | "release";
	});
}
interface ErrorClasses {
	TelegramRuntimeStateError: new (...parameters: ConstructorParameters<typeof TelegramRuntimeStateError>) => Error;
	TelegramFileTransactionGuardError: new (...parameters: ConstructorParameters<typeof TelegramFileTransactionGuardError>) => Error;
}
/** The part of pi-telegram's `lib/paths.ts` that this package uses. */
export interface TelegramPathsPort {
	resolveAgentDir: () => string;
	resolveTelegramOwnersPath: () => string;
	resolveTelegramProfileTempFilePath: (baseName: string, extension: string, agentDir?: string, profileName?: string) => string;
	resolveTelegramUpdateJournalPathForProfile: (profileName?: string) => string;
	resolveTelegramSessionPollingJournalPath: (sessionId: string, agentDir?: string, profileName?: string) => string;
	isTelegramSessionPollingJournalPath: (path: string) => boolean;
}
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
export type SynchronousCallback<T, Awaited> = (() => T | PromiseLike<Awaited>) & ([
	Awaited
] extends [
	never
] ? unknown : "This callback must not be async.");
export type TelegramRuntimeStateTransactionOptions = Pick<TelegramFileTransactionOptions, "recoverAbandoned">;
/** Runs `operation` while no other process can write the state at `path`. */
export type TelegramRuntimeStateTransaction = <T>(path: string, operation: () => T, options?: TelegramRuntimeStateTransactionOptions) => T;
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
export type TelegramRuntimeStateSectionReducer<T> = (current: unknown, observed: Readonly<TelegramRuntimeStateProfile>) => TelegramRuntimeStateMutation<T>;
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
	expectedScope?: {
		path: string;
		profile: string;
	};
}
export type TelegramOwnedStatePublicationResult<T> = {
	committed: false;
} | {
	committed: true;
	result: T;
};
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
export type TelegramLockState = {
	kind: "inactive";
} | {
	kind: "active-here";
	lock: TelegramLockEntry;
} | {
	kind: "active-elsewhere";
	lock: TelegramLockEntry;
} | {
	kind: "stale";
	lock: TelegramLockEntry;
};
export interface TelegramLockAcquireOptions {
	/** Replace a live leader, if it is `expectedOwner`. */
	force?: boolean;
	expectedOwner?: TelegramLockEntry;
	/** Win only if there is no leader, or the leader is `expectedOwner` and is stale. */
	election?: boolean;
	/** From 0.54: a live leader that does not answer. It counts as stale while it is still the leader. */
	unresponsiveOwner?: TelegramLockEntry;
}
export type TelegramLockAcquireResult = {
	ok: true;
	lock: TelegramLockEntry;
	replacedStale: boolean;
} | {
	ok: false;
	lock: TelegramLockEntry;
};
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
	publishStateSectionIfOwned?: <T>(section: "workspace" | "runtime", mutate: TelegramRuntimeStateSectionReducer<T>, options: TelegramOwnedStatePublicationOptions) => TelegramOwnedStatePublicationResult<T>;
	/** Renews the lease, with a heartbeat before 0.54. False means that the lease is definitely not ours. */
	refresh: (ctx?: TelegramLockContext) => boolean;
	/** The polling journal that the active profile names, whoever leads. */
	getJournalPath: () => string | undefined;
	/** The state file and the active profile; nothing for owners.json. */
	getStorageScope: () => {
		path: string;
		profile: string;
	} | undefined;
	/** A check that `owner` still leads the profile that is active now, on the same bus. Once false, it stays false. */
	captureFollowerRegistrationScope: (owner: TelegramLockEntry) => () => boolean;
}
/** One process's handle on the lease, as a caller gets it who names no generation. */
export interface TelegramLockRuntime<TContext extends TelegramLockContext> extends Omit<TelegramLockMethods<TContext>, "commitIfOwned" | "getStorageScope" | "captureFollowerRegistrationScope"> {
	/** Runs `commit` under the guard if this runtime holds the lease. */
	commitIfOwned: <T, Awaited = never>(commit: SynchronousCallback<T, Awaited>) => boolean;
}
/** A lock runtime as 0.36.10 knew it, for the functions that need no more. */
export type TelegramLockRuntimeWithoutJournal<TContext extends TelegramLockContext> = Omit<TelegramLockRuntime<TContext>, "getJournalPath"> & Partial<Pick<TelegramLockRuntime<TContext>, "getJournalPath">>;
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
/**
 * The storage exports of the latest generation. `Method` narrows a lock runtime to the methods of an earlier
 * one.
 */
export interface TelegramStorage<Method extends keyof TelegramLockMethods<never> = keyof TelegramLockMethods<never>> {
	/**
	 * Runs `operation` while holding the cross-process guard at `transactionPath`, and returns its result.
	 * The guard of a dead holder is reclaimed. Waiting blocks the thread, for two seconds by default.
	 *
	 * @throws If the wait times out, or at once if this thread already holds the guard.
	 */
	withTelegramFileTransaction: <T>(transactionPath: string, operation: () => T, options?: TelegramFileTransactionOptions) => T;
	/** Creates a handle on the lease, kept in owners.json or in the version-2 state. It touches no file yet. */
	createTelegramLockRuntime: <TContext extends TelegramLockContext>(options?: TelegramLockRuntimeOptions) => Pick<TelegramLockMethods<TContext>, Method>;
	/**
	 * Reads the whole state without taking the guard. A missing file reads as an empty state.
	 *
	 * @throws {TelegramRuntimeStateError} If the file is malformed, a link, or open to other users.
	 */
	readTelegramRuntimeState: (path: string) => TelegramRuntimeStateFile;
	/**
	 * Reads one section, runs `mutate` on it and publishes the new value, all in one transaction.
	 * Nothing is written if the value is unchanged. Transactions on one file cannot nest.
	 *
	 * @returns The `result` that `mutate` returned.
	 * @throws {TelegramRuntimeStateError}
	 */
	mutateTelegramRuntimeStateSection: <T>(path: string, profile: string, section: TelegramRuntimeStateSection, mutate: TelegramRuntimeStateSectionReducer<T>, options: TelegramRuntimeStatePublicationOptions) => T;
	/**
	 * Replaces the state of all profiles with an empty one if the envelope or a lease is malformed, or
	 * if `validateProfile` throws. The old bytes are kept under `runtime/`. A file that cannot be read
	 * is not damaged, and its error is thrown. `assertCurrent` can stop the reset at each step by throwing.
	 *
	 * @returns Whether the state was replaced.
	 */
	resetDamagedTelegramRuntimeState: (path: string, validateProfile?: (profile: string, sections: Readonly<TelegramRuntimeStateProfile>) => void, assertCurrent?: () => void, transact?: TelegramRuntimeStateTransaction) => boolean;
	/** Runs an operation under the guard of the state at a path. */
	withTelegramRuntimeStateTransaction: TelegramRuntimeStateTransaction;
	/** The transaction and the authority check that the extension passes to everything that uses the state. */
	createTelegramRuntimeStateAccess: (agentDir: string) => TelegramRuntimeStateAccess;
}
/** What stays the host's. Each port has a default. */
export interface TelegramLocksPorts extends Partial<ErrorClasses> {
	/** The host's `lib/paths.ts`. What it lacks is taken from pi-telegram 0.52's layout. */
	paths?: Partial<TelegramPathsPort>;
	/** The host's own test, from `lib/process-identity.ts`. A leader must pass both it and ours. */
	isProcessAlive?: (pid: number) => boolean;
	/** The host's stall reporter, from `lib/loop-lag.ts`. It is told of each wait for a guard and of each hold. */
	recordTelegramSyncBlock?: (label: string, ms: number) => void;
	/** The host's own locks module. It serves the kernel lease, and any call with an option that is unknown here. */
	original?: Partial<Record<keyof TelegramStorage, (...parameters: never[]) => unknown>>;
}
export interface TelegramLockedPollingStartOptions {
	/** Take the lease from the leader that held it when the last start was refused. */
	force?: boolean;
	forceFreshLeaderThread?: boolean;
	requestedThreadName?: string;
	election?: {
		expectedOwner?: TelegramLockEntry;
	};
	/** Runs with the lease held, before polling starts. */
	onAcquired?: () => Promise<void> | void;
}
export type TelegramLockedPollingStartResult = {
	ok: true;
	message?: string;
	canTakeover?: false;
} | {
	ok: false;
	message: string;
	canTakeover?: boolean;
	owner?: string;
};
/** Joins a leader as a follower. `undefined` means that following does not apply. */
export type TelegramFollowerRegistration<TContext> = (ctx: TContext, owner: TelegramLockEntry) => boolean | undefined | Promise<boolean | undefined>;
export interface TelegramLockedPollingRuntime<TContext extends TelegramLockContext> {
	/** Takes the lease and polls, or follows the process that has it. */
	start: (ctx: TContext, options?: TelegramLockedPollingStartOptions) => Promise<TelegramLockedPollingStartResult>;
	/** Stops polling and releases the lease. Rejects if a start overtakes it. */
	stop: () => Promise<string>;
	/** A stop to run later, which any start in the meantime cancels. */
	captureStop: () => {
		isCurrent: () => boolean;
		stop: () => Promise<string>;
	};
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
	transportMonitor?: {
		start: (ctx: TContext) => void;
		stop: () => void;
	};
	updateStatus: (ctx: TContext) => void;
	recordRuntimeEvent?: (category: string, error: unknown, details?: Record<string, unknown>) => void;
	/** Default {@link TELEGRAM_OWNERSHIP_CHECK_MS}. */
	ownershipCheckMs?: number;
	/** Default {@link TELEGRAM_OWNERSHIP_REFRESH_MS}. */
	ownershipRefreshMs?: number;
}
/** Wraps a lock runtime so that it only answers whether a context holds the lease. */
export declare function createTelegramLockOwnershipGuard<TContext extends TelegramLockContext>(lock: TelegramLockRuntimeWithoutJournal<TContext>): TelegramLockOwnershipGuard<TContext>;
/** Returns a check that there is a current session and that it holds the lease. */
export declare function createTelegramDirectDeliveryOwnershipChecker<TContext extends TelegramLockContext>(deps: {
	lock: TelegramLockRuntimeWithoutJournal<TContext>;
	contextStore: TelegramLockContextStore<TContext>;
}): () => boolean;
/**
 * Returns a function that captures the present session and term of leadership, if there are both.
 * The captured check turns false when either ends, and a successor does not revive it.
 */
export declare function createTelegramOwnedStateAuthorityCapture<TContext extends TelegramLockContext>(lock: Pick<TelegramLockRuntime<TContext>, "owns" | "getOwnedLeaderEpoch">, session: TelegramOwnedStateSessionPort<TContext>): () => (() => boolean) | undefined;
/** The lease's key when no profile is active. */
export declare const TELEGRAM_LOCK_KEY = "default";
/** The `staleHeartbeatMs` that pi-telegram uses. */
export declare const TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS = 8000;
/** How often a leader checks that it still holds the lease. */
export declare const TELEGRAM_OWNERSHIP_CHECK_MS = 1000;
/** How often a leader writes its heartbeat. */
export declare const TELEGRAM_OWNERSHIP_REFRESH_MS = 2000;
/** How many checks of the lease may throw in a row. One more stops polling. */
export declare const TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE = 2;
/** Replaces owners.json atomically, without taking its guard. */
export declare function writeLocks(path: string, locks: Record<string, unknown>): void;
/** Reads a lease entry. Members of the wrong type are dropped; without a numeric `pid` there is no entry. */
export declare function parseTelegramLockEntry(value: unknown): TelegramLockEntry | undefined;
/**
 * The journal that a profile's stored lease names. Once the lease is released, that path is all that is
 * stored.
 */
export declare function readTelegramLockJournalPath(value: unknown): string | undefined;
/** For example `pid 12, cwd /srv/app`. */
export declare function formatTelegramLockEntry({ pid, cwd }: TelegramLockEntry): string;
/** False for an unused PID and for a zombie. What cannot be judged counts as alive. */
export declare function isProcessAlive(pid: number): boolean;
/** Renames a path, retrying on `EPERM`, `EBUSY` and `EACCES`. Returns false on `ENOENT`. */
export declare function renameTelegramPathWithRetry(sourcePath: string, destinationPath: string, { rename, attempts, retryDelayMs }?: TelegramRenameRetryOptions): boolean;
/** The lease's key for a profile. */
export declare function resolveTelegramLockKey(activeProfile?: string): string;
/** A `key` option that follows the active profile. */
export declare function createTelegramLockKeyResolver(activeProfile: TelegramActiveProfileGetter): () => string;
/** The exports that are added to the storage exports when the whole locks module is replaced. */
export type TelegramLocksBeyondStorage = typeof portless & {
	/** Reads owners.json. A file that is missing, unreadable or malformed reads as `{}`. */
	readLocks: (path?: string) => Record<string, unknown>;
	/**
	 * Finds the leader's polling journal: the one that the lease names, else an existing `inbox.json`,
	 * else one in the session's folder.
	 */
	createTelegramLeaderJournalPathResolver: (deps: TelegramLeaderJournalPathResolverDeps) => TelegramLeaderJournalPathResolver;
	/**
	 * Ties the host's polling to the lease: it starts only with the lease, renews it while it runs, and
	 * stops when it is lost. The timers do not keep the process alive.
	 */
	createTelegramLockedPollingRuntime: <TContext extends TelegramLockContext>(deps: TelegramLockedPollingRuntimeDeps<TContext>) => TelegramLockedPollingRuntime<TContext>;
};
/**
 * What a caller gets who names no generation: the exports of 0.52, except that an `async` callback under a
 * guard is refused.
 */
export type TelegramLocks = TelegramLocksBeyondStorage & Pick<TelegramStorage, "readTelegramRuntimeState" | "mutateTelegramRuntimeStateSection" | "resetDamagedTelegramRuntimeState"> & {
	/** See {@link TelegramStorage.withTelegramFileTransaction}. */
	withTelegramFileTransaction: <T, Awaited = never>(transactionPath: string, operation: SynchronousCallback<T, Awaited>, options?: TelegramFileTransactionOptions) => T;
	/** See {@link TelegramStorage.createTelegramLockRuntime}. */
	createTelegramLockRuntime: <TContext extends TelegramLockContext>(options?: TelegramLockRuntimeOptions) => TelegramLockRuntime<TContext>;
};
type Row<Name extends TelegramHostGeneration> = (typeof GENERATIONS)[Name];
/** What replaces the host's own exports in a generation. */
export type TelegramLocksOf<Name extends TelegramHostGeneration> = Pick<TelegramStorage<Row<Name>["methods"][number]>, Row<Name>["exports"][number]> & (Row<Name>["replaces"] extends "modules" ? TelegramLocksBeyondStorage : unknown);
/** This module's functions and constants, using a host's ports. One call does not affect another. */
export declare function bindTelegramLocks(ports?: TelegramLocksPorts & {
	generation?: undefined;
}): TelegramLocks;
/** The exports that replace the host's own in `generation`, with that generation's rules. */
export declare function bindTelegramLocks<Name extends TelegramHostGeneration>(ports: TelegramLocksPorts & {
	generation: Name;
}): TelegramLocksOf<Name>;
/** Finds the leader's polling journal. */
export declare const createTelegramLeaderJournalPathResolver: TelegramLocks["createTelegramLeaderJournalPathResolver"];
/** Ties the host's polling to the lease. */
export declare const createTelegramLockedPollingRuntime: TelegramLocks["createTelegramLockedPollingRuntime"];
/** Creates a handle on the lease, kept in owners.json or in the version-2 state. */
export declare const createTelegramLockRuntime: TelegramLocks["createTelegramLockRuntime"];
/** Changes one section of the version-2 state in one transaction. */
export declare const mutateTelegramRuntimeStateSection: TelegramLocks["mutateTelegramRuntimeStateSection"];
/** Reads owners.json as a whole. */
export declare const readLocks: TelegramLocks["readLocks"];
/** Reads the version-2 state as a whole. */
export declare const readTelegramRuntimeState: TelegramLocks["readTelegramRuntimeState"];
/** Replaces a damaged version-2 state with an empty one, and keeps its bytes. */
export declare const resetDamagedTelegramRuntimeState: TelegramLocks["resetDamagedTelegramRuntimeState"];
/** Runs a synchronous operation under the cross-process guard at a path. */
export declare const withTelegramFileTransaction: TelegramLocks["withTelegramFileTransaction"];
/** The holder of a lock directory. */
export interface OwnerLockRecord {
	schemaVersion: 1;
	/** Different for each acquisition. */
	token: string;
	ownerPid: number;
	/** From {@link resolveProcessBirthIdentity}. */
	ownerBirthIdentity: string;
	transactionId?: string;
}
/** The record's name inside a lock directory. */
export declare const OWNER_LOCK_RECORD_FILENAME: "owner.json";
/** The size in bytes above which a record is malformed. */
export declare const OWNER_LOCK_RECORD_LIMIT: number;
/** The only schema version that is read or written. */
export declare const OWNER_LOCK_SCHEMA_VERSION: 1;
/** Parses a record strictly. Anything malformed gives `undefined`. */
export declare function parseOwnerLockRecord(text: string): OwnerLockRecord | undefined;
/**
 * The text of `owner.json` for this record: one line, whose members always have the same order.
 *
 * @throws {TypeError} For a record that would not parse.
 */
export declare function encodeOwnerLockRecord(record: OwnerLockRecord): string;
/**
 * Reads a lock directory's record. `"busy"` means that the lock vanished, so look again.
 *
 * @throws If the record is malformed or unreadable. It may be a live holder's, and is left alone.
 */
export declare function readOwnerLockRecord(lockDirectory: string): OwnerLockRecord | "busy";
/** False for an unused PID, a zombie and a reused PID. What cannot be judged counts as alive. */
export declare function ownerLockHolderIsAlive(record: OwnerLockRecord): boolean;
/**
 * A string that tells this process from others that have had its PID, or `undefined` if it is not running.
 *
 * @throws If the system hides the process.
 */
export declare function resolveProcessBirthIdentity(pid: number): string | undefined;
/** The types of what the thread store keeps. */
/** A chat, or a thread in one. */
export interface TelegramTarget {
	chatId: number;
	threadId?: number;
}
export type TelegramThreadTarget = TelegramTarget & {
	threadId: number;
};
/** Records that are `offline`, `stale` or `failed` are not kept; their name and slot are. */
export type TelegramTopicTargetStatus = "active" | "starting" | "pending" | "probe-required" | "offline" | "stale" | "failed";
export type TelegramTopicSyncStatus = "open" | "closed" | "deleted" | "unknown";
export type TelegramThreadOwner = {
	kind: "leader";
	cwd?: string;
	instanceId?: string;
	telegramProfile?: string;
} | {
	kind: "manual-follower";
	instanceId: string;
	telegramProfile?: string;
} | {
	kind: "pending-topic";
	chatId: number;
	threadId: number;
} | {
	kind: "legacy";
	key: string;
};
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
	getFollowerRecoveryHintByTarget?: (target: TelegramTarget) => {
		slot?: string;
		threadName?: string;
	} | undefined;
	listReservations: () => TelegramThreadReservation[];
	listPendingProvisions: () => TelegramThreadPendingProvision[];
	listPendingCleanups: () => TelegramThreadCleanupIntent[];
	listSyncObservations: () => TelegramTopicSyncObservation[];
	/** Replaces any reservation of the same slot or thread. */
	reserveThread: (reservation: TelegramThreadReservation) => void;
	upsertPendingProvision: (provision: TelegramThreadPendingProvision) => void;
	/** Notes a created topic in a file of its own, which needs no lease. */
	recordPendingProvisionTargetRecovery: (provision: TelegramThreadPendingProvision, target: TelegramThreadTarget) => Promise<boolean>;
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
	markStaleByTarget: (target: TelegramTarget, syncStatus?: TelegramTopicSyncStatus, lastSyncError?: string) => boolean;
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
/** The thread that a request's `chat_id` and `message_thread_id` name, as numbers or as text. */
export declare function getTelegramTargetFromApiBody(body: unknown): TelegramThreadTarget | undefined;
/** Whether Telegram says that the topic is closed or deleted. */
export declare function isTelegramTopicTargetStaleError(error: unknown): boolean;
/** Whether Telegram says that this chat cannot have topics. */
export declare function isTelegramTopicModeUnavailableError(error: unknown): boolean;
/** Calls a Bot API method. */
export type TelegramCallApi = <TResponse>(method: string, body: Record<string, unknown>) => Promise<TResponse>;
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
export type TelegramTopicTargetProvisioner = (request: TelegramTopicTargetProvisionRequest) => Promise<TelegramTopicTargetProvisionResult>;
export interface TelegramTopicTargetProvisionerDeps {
	topicChatId: number;
	store: Pick<TelegramTopicTargetStore, "allocateSlot" | "claimReusableTarget" | "forgetIdentityByProfileKey" | "getActiveByInstanceId" | "getByProfileKey" | "getIdentityByProfileKey" | "list" | "listPendingProvisions" | "markStaleByTarget" | "persist" | "recordPendingProvisionTargetRecovery" | "removePendingProvision" | "upsert" | "upsertPendingProvision">;
	callApi: <TResponse>(method: string, body: Record<string, unknown>, options?: {
		maxAttempts?: number;
	}) => Promise<TResponse>;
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
	actions: {
		kind: string;
		target: TelegramThreadTarget;
		leaderEpoch?: number | string;
	}[];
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
	records: readonly {
		target: TelegramThreadTarget;
		status: TelegramTopicTargetRecord["status"];
	}[];
	reservations?: readonly Pick<TelegramThreadReservation, "target" | "expiresAtMs">[];
	pendingProvisions?: readonly TelegramThreadPendingProvision[];
	proactiveReservationCleanup?: boolean;
	previousLeaderCleanup?: {
		currentInstanceId: string;
	};
}
export interface TelegramReconciliationEffects {
	callApi?: TelegramCallApi;
	markStaleByTarget?: (target: TelegramThreadTarget, syncStatus?: "closed" | "deleted", lastSyncError?: string) => boolean;
	removePendingProvisionById?: (id: string) => boolean;
	persist?: () => Promise<void>;
	getCurrentLeaderEpoch?: () => number | string | undefined;
	recordRuntimeEvent?: (category: string, error: unknown, details?: Record<string, unknown>) => void;
}
/** The host's `lib/thread-reconciler.ts`: the only code that deletes a topic. */
export interface TelegramReconcilerPort {
	planThreadReconciliation(input: TelegramReconciliationInput): TelegramReconciliationPlan;
	applyThreadReconciliationPlan(plan: TelegramReconciliationPlan, effects: TelegramReconciliationEffects): Promise<{
		incompleteActions?: unknown[];
	}>;
}
/** The thread that a leader passes from one of its sessions to the next. */
export interface TelegramLeaderSessionHandoff {
	pid: number;
	instanceId: string;
	createdAtMs: number;
	profileKey: string;
	target: TelegramTarget & {
		threadId: number;
	};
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
export interface TelegramThreadNameInput {
	seed: string;
	cwd?: string;
	role?: "leader" | "follower";
	peers?: readonly string[];
	slot?: string;
}
/** The key that an owner's record is stored under, such as `profile:work:cwd:/srv/app`. */
export declare function getTelegramThreadOwnerKey(owner: TelegramThreadOwner): string;
/** The owner that a key names. A key of no known form names a `legacy` owner. */
export declare function getTelegramThreadOwnerFromProfileKey(profileKey: string): TelegramThreadOwner;
/** A description such as `Thread B app Follower`, or failing that `Instance` and a short hash. */
export declare function createTelegramThreadName(input: TelegramThreadNameInput): string;
/** Collapses white space, trims, and cuts at 96 UTF-16 units. */
export declare function normalizeTelegramTopicTargetThreadName(threadName: string): string;
/** The form of a name that validation looks at. */
export declare function getTelegramTopicIdentityName(threadName: string): string;
/** One of the five ready-made names of a slot, by `getRandom` or else by a hash of `entropy`. */
export declare function chooseTelegramThreadName(input: {
	slot: string | undefined;
	entropy?: number | string;
	getRandom?: () => number;
}): string | undefined;
/** Why a name is not one capitalized Latin word, or `undefined` if it is. The slot plays no part. */
export declare function getTelegramTopicThreadNameValidationError(threadName: string, _slot: string | undefined): string | undefined;
/** Whether {@link getTelegramTopicThreadNameValidationError} finds nothing. */
export declare function isTelegramTopicThreadNameValidForSlot(threadName: string, slot: string | undefined): boolean;
/** Fills `{threadName}`, `{profileKey}`, `{instanceId}` and `{slot}` in, and cuts at 128 UTF-16 units. */
export declare function getTelegramTopicName(request: TelegramTopicTargetProvisionRequest, template?: string, slot?: string): string;
/** The title of a topic whose thread has this name. */
export declare function getTelegramTopicTitleForThreadName(threadName: string, slot: string, template?: string): string;
/** Returns a function that renames a topic in Telegram and then in the store. An invalid name does nothing. */
export declare function createTelegramTopicTargetRenamer(deps: TelegramTopicTargetRenamerDeps): (request: TelegramTopicTargetRenameRequest) => Promise<TelegramTopicTargetRecord | undefined>;
/** The record of the preferred thread, or else the instance's active one. */
export declare function findCurrentTelegramInstanceThreadRecord(options: {
	records: readonly TelegramTopicTargetRecord[];
	instanceId: string;
	preferredTarget?: TelegramTarget;
}): TelegramTopicTargetRecord | undefined;
/** The thread that an instance speaks in: as a follower, else by its record, else as the leader. */
export declare function resolveTelegramInstanceThreadTarget(options: {
	followerTarget?: TelegramTarget;
	leaderTarget?: TelegramTarget;
	currentRecord?: TelegramTopicTargetRecord;
}): TelegramThreadTarget | undefined;
export interface TelegramThreadStatusFollowerView {
	instanceId: string;
	cwd?: string;
	lastHeartbeatMs: number;
	target?: TelegramTarget;
	protocol?: {
		protocolVersion: number;
		runtimeBuild: string;
		capabilities: string[];
	};
}
export interface TelegramThreadStatusFollower extends TelegramThreadStatusFollowerView {
	slot?: string;
	threadName?: string;
	status?: string;
}
export type TelegramThreadStatusTarget = Omit<TelegramTopicTargetRecord, "profileKey" | "owner" | "createdAtMs" | "updatedAtMs" | "lastError" | "rerouteConfirmedAtMs">;
export type TelegramThreadStatusReservation = Omit<TelegramThreadReservation, "createdAtMs" | "updatedAtMs">;
/** Each follower, with the slot, name and status of its thread. */
export declare function listTelegramThreadStatusFollowers(options: {
	followers: readonly TelegramThreadStatusFollowerView[];
	records: readonly TelegramTopicTargetRecord[];
}): TelegramThreadStatusFollower[];
/** Each thread. One without a valid name shows a ready-made name of its slot. */
export declare function listTelegramThreadStatusTargets(records: readonly TelegramTopicTargetRecord[]): TelegramThreadStatusTarget[];
/** Each reservation, without its dates. */
export declare function listTelegramThreadStatusReservations(reservations: readonly TelegramThreadReservation[]): TelegramThreadStatusReservation[];
/** Each observation, with all of its keys present. */
export declare function listTelegramThreadStatusObservations(observations: readonly TelegramTopicSyncObservation[]): TelegramTopicSyncObservation[];
/** Creates the store for a version-1 thread file. It touches no file yet. */
export declare function createTelegramTopicTargetStore(options: TelegramTopicTargetStoreOptions): TelegramNativeTopicTargetStore;
/** The functions of this module. */
export type TelegramThreads = typeof portless$1 & {
	getTelegramStatePath: typeof getTelegramStatePath;
	getTelegramTopicTargetsPath: typeof getTelegramTopicTargetsPath;
	createTelegramTopicTargetProvisioner: typeof createTelegramTopicTargetProvisioner;
	provisionOwnBusTopic: typeof provisionOwnBusTopic;
};
/** This module's functions, using a host's own ports. Bind again on each load of the host. */
export declare function bindTelegramThreads(ports?: TelegramThreadsPorts): TelegramThreads;
/** A profile's thread file: `<agentDir>/tmp/telegram/state[.<profile>].json`. */
export declare function getTelegramStatePath(agentDir?: string, profileName?: string): string;
/** The same as {@link getTelegramStatePath}. */
export declare function getTelegramTopicTargetsPath(agentDir?: string, profileName?: string): string;
/**
 * Returns a function that finds an instance a thread, and creates a topic if there is none.
 * Creating one needs the `TelegramApiCommitUnknownError` port: see {@link bindTelegramThreads}.
 */
export declare function createTelegramTopicTargetProvisioner(deps: TelegramTopicTargetProvisionerDeps): TelegramTopicTargetProvisioner;
/**
 * Has the host's reconciler clean up after earlier leaders, then provisions the leader's own thread.
 * Resolves to `undefined` if no user is paired. It needs the host's ports: see {@link bindTelegramThreads}.
 */
export declare function provisionOwnBusTopic<TPlan extends TelegramReconciliationPlan, TMachineState>(deps: TelegramOwnTopicProvisionDeps<TPlan, TMachineState>): Promise<TelegramOwnTopicProvisionResult | undefined>;

declare namespace portless {
	export { TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS, TELEGRAM_LOCK_KEY, TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE, TELEGRAM_OWNERSHIP_CHECK_MS, TELEGRAM_OWNERSHIP_REFRESH_MS, TelegramFileTransactionGuardError, TelegramRuntimeStateError, createTelegramDirectDeliveryOwnershipChecker, createTelegramLockKeyResolver, createTelegramLockOwnershipGuard, createTelegramOwnedStateAuthorityCapture, formatTelegramLockEntry, isProcessAlive, parseTelegramLockEntry, readTelegramLockJournalPath, renameTelegramPathWithRetry, resolveTelegramLockKey, writeLocks };
}
declare namespace portless$1 {
	export { TelegramThreadNameInput, TelegramThreadStatusFollower, TelegramThreadStatusFollowerView, TelegramThreadStatusReservation, TelegramThreadStatusTarget, chooseTelegramThreadName, createTelegramThreadName, createTelegramTopicTargetRenamer, createTelegramTopicTargetStore, findCurrentTelegramInstanceThreadRecord, getTelegramTargetFromApiBody, getTelegramThreadOwnerFromProfileKey, getTelegramThreadOwnerKey, getTelegramTopicIdentityName, getTelegramTopicName, getTelegramTopicThreadNameValidationError, getTelegramTopicTitleForThreadName, isTelegramTopicModeUnavailableError, isTelegramTopicTargetStaleError, isTelegramTopicThreadNameValidForSlot, listTelegramThreadStatusFollowers, listTelegramThreadStatusObservations, listTelegramThreadStatusReservations, listTelegramThreadStatusTargets, normalizeTelegramTopicTargetThreadName, resolveTelegramInstanceThreadTarget };
}

export {};

// Built from src/ by `npm run build`.
type FilePath = string
type Lenient<T> = T | undefined
type Epoch = number | string
type Shallow = unknown

export declare class Lease {
  /** `is_state` says that the file is the version-2 state, and not owners.json. */
  constructor(path: FilePath, isState: boolean, options: LeaseOptions)
  acquire(createError: CreateError, callbacks: LeaseCallbacks, profile: string, publication: PublicationCallbacks, request: AcquireRequest): AcquireOutcome
  refresh(createError: CreateError, callbacks: LeaseCallbacks, profile: string, publication: PublicationCallbacks, cwd?: Ask | undefined | null): boolean
  release(createError: CreateError, callbacks: LeaseCallbacks, profile: string, publication: PublicationCallbacks): LeaseState
  confirm(createError: CreateError, profile: string): boolean
  isUpToDate(createError: CreateError, callbacks: LeaseCallbacks, profile: string, cwd?: Ask | undefined | null): boolean
  state(createError: CreateError, callbacks: LeaseCallbacks, profile: string): LeaseState
  owns(createError: CreateError, profile: string, cwd?: Ask | undefined | null): boolean
  ownedEpoch(createError: CreateError, profile: string): Lenient<Epoch>
  storedEntry(profile: string): Lenient<Entry>
  journalPath(profile: string): Lenient<string>
  heldTerm(profile: string): string | null
  revoke(): void
  isRevoked(): boolean
}

/** The rest of a persist. At most one of the two is present. */
export declare class StagedWrite {
  /** Renames the file into place, once. Returns false if another writer got in first. */
  commit(createError: CreateError, callbacks: GuardCallbacks): boolean
  /**
   * Settles the file if it was committed, and removes it if not. Returns a promise only if that has to wait
   * for the disk.
   */
  finish(): Promise<undefined | Failure> | null
}

/** `entries.rs` has the methods that work on memory, and `file.rs` those that load and persist. */
export declare class ThreadStore {
  /** The list of records and `bot` give the same answer for as long as this does. */
  revision(): number
  /** Only reservations and provisions expire, so no other list needs `now_ms`. */
  list(list: ThreadList, nowMs?: number | undefined | null): string
  bot(): string
  identity(key: string): string | null
  roster(): string | null
  byKey(key: string): string | null
  byInstance(instanceId?: string | undefined | null): string | null
  hasRecord(target: ThreadTarget): boolean
  slotOf(key: string): string | null
  freeSlot(preferred: string | undefined | null, nowMs: number): string | null
  /** Adds an entry, in place of those that it displaces. */
  put(createError: CreateError, kind: EntryKind, entry: EntryText): void
  markOffline(instanceId?: string | undefined | null): number
  markStale(target: ThreadTarget, status: SyncStatus, error: string | undefined | null, nowMs: number): boolean
  markActive(target: ThreadTarget, nowMs: number): boolean
  rename(target: ThreadTarget, name: string, nowMs: number): string | null
  claim(key: string, instanceId: string, name: string | undefined | null, nowMs: number): string | null
  forgetIdentity(key: string): boolean
  removeReservation(target: ThreadTarget): boolean
  removeProvision(id: string): boolean
  removeCleanup(id: string): boolean
  hasUnsavedEdits(): boolean
  dropToCheckpoint(): void
  pushCheckpoint(): void
  popCheckpoint(): void
  /** Returns a promise only if the file has to be read. */
  prefetch(): Promise<unknown> | null
  load(createError: CreateError, unsaved: UnsavedEdits, clock: () => number): void
  /** Drafts the next version now, and stages it on a worker thread. Gives `null` if it is saved already. */
  draftAndStage(createError: CreateError, status: StatusTexts, nowMs: number): Promise<StagedWrite | null | Failure>
  noteTopic(createError: CreateError, callbacks: GuardCallbacks, provision: string, target: string): boolean
  constructor(path: FilePath)
  /** Frees the memory now. The garbage collector does not know its size, and is in no hurry. */
  close(): void
}

export interface AcquireOutcome {
  ok: boolean
  /** An entry that was read has a key for each member. One that was made is JSON, with only those that it has. */
  lock: Entry | string
  replacedStale?: boolean
}

/** See `AcquireOptions` in `src/lease`. */
export interface AcquireRequest {
  cwd: Ask
  createJournalPath: Ask
  force: boolean
  election: boolean
  expectedLeader?: Shallow
  unresponsiveLeader?: Shallow
}

export type Ask = () => string | null

export declare function birthIdentity(createError: CreateError, pid: number): string | null

export type Boundary = 'before-write' | 'after-write-before-rename' | 'after-rename'

export interface CopyReport {
  path: string
  ageMs: number
}

/** Builds the error to throw. Only JavaScript has the classes, and a host may bring its own. */
export type CreateError = (arg0: Failure, arg1: Array<unknown>) => unknown

export declare function encodeOwnerLock(createError: CreateError, record: string): string

/** Says who leads. It can take no new member: from 0.52, pi-telegram takes one for damage and resets the state. */
export interface Entry {
  pid: number
  cwd: Lenient<string>
  instanceId: Lenient<string>
  heartbeatMs: Lenient<number>
  leaderEpoch: Lenient<Epoch>
  /** The runtime's serial. It orders the runtimes of one process, so that a reload can replace an older one. */
  runtimeGeneration: Lenient<number>
  busSocketPath: Lenient<string>
  busSecret: Lenient<string>
  journalPath?: string
}

export type EntryKind = 'record' | 'reservation' | 'provision' | 'cleanup' | 'bot'

/** An entry from JavaScript. */
export interface EntryText {
  text: string
  undefinedKeys: Array<string>
}

/** `causes` has at most one item, except in an `aggregate`. */
export type Failure =
  | { kind: 'thrown'; index: number }
  | { kind: 'system'; code: string; syscall: string; path?: string; dest?: string }
  | { kind: 'syntax'; text: string }
  | { kind: 'state'; code: StateCode; message: string; causes: Array<Failure> }
  | { kind: 'guard'; path: string; reason: GuardFlaw; phase: GuardPhase; message: string; causes: Array<Failure> }
  | { kind: 'aggregate'; message: string; causes: Array<Failure> }
  | { kind: 'range'; message: string }
  | { kind: 'type'; message: string }
  | { kind: 'plain'; message: string; causes: Array<Failure> }

export interface Finding {
  kind: string
  path: string
  message: string
  /** The last good copy of a file that Pi cannot use. */
  copy?: CopyReport
  step: NextStep
}

export interface FolderReport {
  folder: string
  /** The live processes that use the addon with this folder. */
  running: Array<RunningReport>
  stores: Array<StoreReport>
  guards: Array<GuardReport>
  /** Whether the version-2 state is locked by pi-telegram's kernel lease, and not by a guard. */
  kernelCutover: boolean
  findings: Array<Finding>
}

/** See `GuardHost` in `src/guard`. */
export interface GuardCallbacks {
  wallClockMs: () => number
  isReclaiming: (arg: string) => boolean
  setReclaiming: (arg0: string, arg1: boolean) => void
}

export type GuardFlaw = 'invalid-layout' | 'invalid-owner' | 'unavailable-owner'

export type GuardHolder = 'alive' | 'dead' | 'suspect' | 'unknown' | 'barrier'

/** The guards that a writer of the file at `path` must hold, outermost first. */
export declare function guardPathsFor(createError: CreateError, path: FilePath): Array<FilePath>

export type GuardPhase = 'acquire' | 'release'

export interface GuardReport {
  path: string
  holder: GuardHolder
  pid?: number
  ageMs?: number
}

export interface GuardSettings {
  attempts?: number
  retryDelayMs?: number
  publishRename?: RenameHook
  recoveryRename?: RenameHook
  recoverAbandoned: boolean
  isStrict: boolean
  /** Whether a missing folder is made for this user only. */
  privateFolder: boolean
}

export declare function inspectAgentFolder(folder: FilePath, staleHeartbeatMs: number): FolderReport

export declare function isProcessAlive(pid: number): boolean

export declare function isSameTerm(one: Shallow, other: Shallow): boolean

export interface LeaderReport {
  pid: number
  cwd?: string
  alive: boolean
  /** Negative when the heartbeat is in the future. pi-telegram writes none from 0.54. */
  heartbeatAgeMs?: number
  /** Absent when the leader left no sign of the addon. */
  addonVersion?: string
}

/** See `LeaseHost` in `src/lease`. */
export interface LeaseCallbacks {
  nowMs: () => number
  monotonicMs: () => number
  isAlive: (arg: number) => boolean
  mintEpoch: () => Epoch | null
  mayHaveAllocated: (arg: number) => boolean
}

export interface LeaseOptions {
  pid: number
  /** The caller has given a PID or a liveness test of its own, so the system's view of processes does not apply. */
  isSimulated: boolean
  /** Without one, an entry has no heartbeat, epoch or serial. */
  instanceId?: string
  busSocketPath?: string
  busSecret?: string
  serial: number
  writesHeartbeats: boolean
  staleHeartbeatMs?: number
  /** An older release's owners.json, in which a live leader blocks this one. */
  legacyPath?: string
}

export interface LeaseState {
  kind: Standing
  lock?: Entry
}

/** False only if it is certain that nothing is at `path`. */
export declare function mayExist(path: FilePath): boolean

/** `reduce` returns the section's next value as JSON that is indented by two, or nothing to remove it. */
export declare function mutateSection(createError: CreateError, path: FilePath, profile: string, section: Section, publication: PublicationCallbacks, knownIds: Array<number>, reduce: (arg: Array<SectionText>) => string | null): void

/** It names no command of ours, because the command line and Pi each spell those their own way. */
export type NextStep =
  | { action: 'fix'; note?: string }
  | { action: 'manual'; text: string }

export declare function normalizeThreadName(name: string): string

export declare const OWNER_LOCK_RECORD_FILENAME: string

export declare const OWNER_LOCK_RECORD_LIMIT: number

export declare const OWNER_LOCK_SCHEMA_VERSION: number

export declare function ownerLockHolderIsAlive(createError: CreateError, record: string): boolean

export interface OwnerLockRecord {
  schemaVersion: 1
  token: string
  ownerPid: number
  ownerBirthIdentity: string
  transactionId?: string
}

export declare function parseEntry(value: Shallow): Entry | null

export declare function parseJournalPath(value: Shallow): string | null

export declare function parseOwnerLock(text: string): OwnerLockRecord | null

export interface ProfileReport {
  name: string
  leader?: LeaderReport
  threads: Array<ThreadReport>
}

/** See `Publication` in `src/state`. */
export interface PublicationCallbacks {
  fence: () => unknown
  onBoundary?: (arg: Boundary) => unknown
  rename?: RenameHook
}

export declare function readOwnerLock(createError: CreateError, directory: FilePath): OwnerLockRecord | null

/** The text of owners.json, if it holds an object. */
export declare function readOwners(path: FilePath): string | null

/** The text of a well-formed state. */
export declare function readState(createError: CreateError, path: FilePath): string

/** A caller's stand-in for `fs.renameSync`. */
export type RenameHook = (arg0: FilePath, arg1: FilePath) => unknown

export declare function renameWithRetry(createError: CreateError, from: FilePath, to: FilePath, hook?: RenameHook | undefined | null, attempts?: number | undefined | null, retryDelayMs?: number | undefined | null): boolean

export interface Repair {
  path: string
  repaired: boolean
  message: string
}

export declare function repairAgentFolder(folder: FilePath, staleHeartbeatMs: number): Array<Repair>

/** Throws unless these name a section of a profile. */
export declare function requireSection(createError: CreateError, profile: Shallow, section: Shallow): void

export declare function resetDamagedState(createError: CreateError, path: FilePath, isValid: (arg0: string, arg1: Array<SectionText>) => boolean, fence: () => unknown): boolean

export interface RunningReport {
  pid: number
  addonVersion: string
  cwd?: string
  /** Whether the PID belongs to another container, and so names nothing here. */
  inOtherContainer: boolean
}

export type Section = 'transport' | 'workspace' | 'admission' | 'runtime'

export interface SectionText {
  name: Section
  /** Stands for this text in this process. */
  id: number
  /** Left out if the caller has said that it knows the id. */
  text?: string
}

export type Standing = 'inactive' | 'active-here' | 'active-elsewhere' | 'stale'

export type StateCode = 'invalid' | 'authority-changed' | 'publication-unknown'

export declare function stateGuardPath(path: FilePath): FilePath

/** The host's description of itself, each part as `JSON.stringify(part, null, 2)`. */
export interface StatusTexts {
  runtime?: string
  liveRoster?: string
  diagnostics?: string
}

export type StoreLayout = 'owners' | 'state'

export interface StoreReport {
  layout: StoreLayout
  folder: string
  files: Array<string>
  /** Copies from before a file was last reset, deleted or changed across a reboot. */
  earlierCopies: Array<CopyReport>
  profiles: Array<ProfileReport>
}

export type SyncStatus = 'open' | 'closed' | 'deleted' | 'unknown'

export type ThreadList = 'records' | 'claimable' | 'reservations' | 'provisions' | 'cleanups' | 'observations'

export declare function threadOwnerFromKey(key: string): string

export declare function threadOwnerKey(createError: CreateError, owner: string): string

export interface ThreadReport {
  slot?: string
  name?: string
  /** The record's own, or `dormant` for a Workspace's thread that no Pi is in. */
  status: string
  chatId: number
  threadId: number
  owner: string
  /** Whether the Pi that was last in the thread still runs. Absent when the record names no process. */
  ownerAlive?: boolean
}

export interface ThreadTarget {
  chatId: number
  threadId?: number
}

/** What a load does with unsaved edits. */
export type UnsavedEdits = 'keep' | 'drop-to-checkpoint'

export declare function withGuard(createError: CreateError, callbacks: GuardCallbacks, path: FilePath, settings: GuardSettings, operation: () => unknown): unknown

export declare function writeOwners(createError: CreateError, path: FilePath, text: string): void

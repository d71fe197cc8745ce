// Built from src/ by `npm run build`.
type FilePath = string
type Lenient<T> = T | undefined
type Epoch = number | string
type Shallow = unknown
type Scalar = unknown
type Wire = string

export declare class Lease {
  constructor(settings: LeaseSettings)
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
  heldEntry(profile: string): Lenient<Entry>
  revoke(): void
  isRevoked(): boolean
}

/** Records are handed out by position, and JavaScript keeps a copy of each until it changes. */
export declare class ThreadStore {
  constructor(path: FilePath)
  /** What has become of the records since the last call: `[start, end, ...replacements]`. */
  changedRecords(): Wire
  entries(index: number): Wire
  /** The positions of the entries that are still listed; null when all are. */
  unexpired(index: number, nowMs: number): Array<number> | null
  bot(): Wire
  identity(key: string): Wire
  followerHint(chatId: Scalar, threadId: Scalar): Wire
  findByKey(key: string): number | null
  findByInstance(instanceId: Scalar): number | null
  allocateSlot(host: object, key: string, preferred: Scalar): Scalar
  /** Returns the record's key. */
  upsert(host: object, record: Wire): string
  markOffline(instanceId: Scalar): number
  markStale(host: object, chatId: Scalar, threadId: Scalar, syncStatus: Scalar, error: Scalar): boolean
  markActive(chatId: Scalar, threadId: Scalar, nowMs: number): boolean
  rename(chatId: Scalar, threadId: Scalar, name: string, nowMs: number): number | null
  claim(host: object, instanceId: Scalar, name: Scalar, nowMs: number): number | null
  forgetIdentity(key: string): boolean
  setBot(state: Wire): void
  reserve(reservation: Wire): void
  removeReservation(chatId: Scalar, threadId: Scalar): boolean
  put(index: number, entry: Wire): void
  remove(index: number, id: Scalar): boolean
  recordRecovery(host: object, provision: Wire, target: Wire): boolean
  mark(): number
  hasUnsavedChanges(): boolean
  needsLoad(): boolean
  peek(isForPersist: boolean): boolean
  read(): Promise<unknown>
  adopt(host: object, discardThrough: number): void
  catchUp(host: object): void
  plan(keys: Array<string>, texts: Array<string | undefined | null>, nowMs: number): boolean
  stage(): Promise<unknown>
  isStaged(): boolean
  commit(host: object): boolean
  dropStaged(): void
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

export declare function adoptUnprofiled(host: object, key: string): void

export type Ask = () => string | null

export declare function birthIdentity(createError: CreateError, pid: number): string | null

export type Boundary = 'before-write' | 'after-write-before-rename' | 'after-rename'

export declare function chooseName(host: object, slot: Scalar, entropy: Scalar): Scalar

/** Builds the error to throw. Only JavaScript has the classes, and a host may bring its own. */
export type CreateError = (arg0: Failure, arg1: Array<unknown>) => unknown

export declare function decideProvision(host: object, request: Wire, claimsPendingThreads: boolean, titleTemplate: Scalar, leaderEpoch: Scalar): Wire

export declare function describeInstance(input: Wire): string

export declare function displayName(name: Scalar, slot: Scalar): Scalar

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

export declare function identityName(name: string): string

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

/** See `LeaseOptions` in `src/lease`. */
export interface LeaseSettings {
  path: FilePath
  /** Whether the file is the version-2 state, and not owners.json. */
  isState: boolean
  pid?: number
  isSimulated: boolean
  instanceId?: string
  busSocketPath?: string
  busSecret?: string
  serial: number
  writesHeartbeats: boolean
  staleHeartbeatMs?: number
  legacyPath?: FilePath
}

export interface LeaseState {
  kind: Standing
  lock?: Entry
}

/** False only if it is certain that nothing is at `path`. */
export declare function mayExist(path: FilePath): boolean

/** `reduce` returns the section's next value as JSON that is indented by two, or nothing to remove it. */
export declare function mutateSection(createError: CreateError, path: FilePath, profile: string, section: Section, publication: PublicationCallbacks, reduce: (arg: Array<SectionText>) => string | null): void

export declare function nameValidationError(name: string): Scalar

/** It names no command of ours, because the command line and Pi each spell those their own way. */
export type NextStep =
  | { action: 'fix'; note?: string }
  | { action: 'manual'; text: string }

export declare function normalizeName(name: string): string

export declare const OWNER_LOCK_RECORD_FILENAME: string

export declare const OWNER_LOCK_RECORD_LIMIT: number

export declare const OWNER_LOCK_SCHEMA_VERSION: number

export declare function ownerFromKey(key: string): Wire

export declare function ownerKey(owner: Wire): Scalar

export declare function ownerLockHolderIsAlive(createError: CreateError, record: string): boolean

export interface OwnerLockRecord {
  schemaVersion: 1
  token: string
  ownerPid: number
  ownerBirthIdentity: string
  transactionId?: string
}

export declare function parseApiId(value: Scalar): Scalar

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

export declare function restoreHandoff(host: object, owner: Wire, nowMs: number, handoff: Wire): Wire

export declare function retirePredecessor(host: object, owner: Wire, nowMs: number, record: Wire): void

export interface RunningReport {
  pid: number
  addonVersion: string
  cwd?: string
  /** Whether the PID belongs to another container, and so names nothing here. */
  inOtherContainer: boolean
}

export declare function saysTopicIsGone(message: string): boolean

export declare function saysTopicsAreUnavailable(message: string): boolean

export type Section = 'transport' | 'workspace' | 'admission' | 'runtime'

export interface SectionText {
  name: Section
  text: string
}

export declare function settlePredecessor(host: object, owner: Wire, nowMs: number, record: Wire): string

export type Standing = 'inactive' | 'active-here' | 'active-elsewhere' | 'stale'

export type StateCode = 'invalid' | 'authority-changed' | 'publication-unknown'

export declare function stateGuardPath(path: FilePath): FilePath

export type StoreLayout = 'owners' | 'state'

export interface StoreReport {
  layout: StoreLayout
  folder: string
  files: Array<string>
  profiles: Array<ProfileReport>
}

export interface ThreadReport {
  slot?: string
  name?: string
  /** The record's own, or `dormant` for a Workspace's thread that no Pi is in. */
  status: string
  chatId?: number
  threadId?: number
  owner: string
  /** Whether the Pi that was last in the thread still runs. Absent when the record names no process. */
  ownerAlive?: boolean
}

export declare function titleForName(template: string, name: string, slot: Scalar): string

export declare function topicTitle(template: string, instanceId: Scalar, profileKey: Scalar, name: Scalar, slot: Scalar): string

export declare function withGuard(createError: CreateError, callbacks: GuardCallbacks, path: FilePath, settings: GuardSettings, operation: () => unknown): unknown

export declare function writeOwners(createError: CreateError, path: FilePath, text: string): void

// Built from src/ by `npm run build`.
type FilePath = string
type Lenient<T> = T | undefined
type Scalar = unknown
type Wire = string

export declare class Lease {
  /** `state_is_canonical` is given for the version-2 state, and left out for owners.json. */
  constructor(host: object, path: FilePath, stateIsCanonical: boolean | undefined | null, options: Wire)
  acquire(host: object, context: unknown, force: boolean, election: boolean, expectedOwner: Array<Scalar>): Wire
  release(host: object): Wire
  state(host: object): Wire
  statusLabel(host: object): string
  journalPath(key: string): Scalar
  owns(host: object, key: string, context: unknown): boolean
  ownedEpoch(host: object, key: string): Scalar
  refresh(host: object, context: unknown): boolean
  commitIfOwned(host: object): boolean
  publishIfOwned(host: object, section: Scalar, scope: Wire): boolean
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

export declare function adoptUnprofiled(host: object, key: string): void

export declare function birthIdentity(host: object, pid: number): Scalar

export declare function chooseName(host: object, slot: Scalar, entropy: Scalar): Scalar

/** Builds the error to throw. Only JavaScript has the classes, and a host may bring its own. */
export type CreateError = (arg0: Failure, arg1: Array<unknown>) => unknown

export declare function decideProvision(host: object, request: Wire, claimsPendingThreads: boolean, titleTemplate: Scalar, leaderEpoch: Scalar): Wire

export declare function describeInstance(input: Wire): string

export declare function displayName(name: Scalar, slot: Scalar): Scalar

export declare function encodeOwnerLock(host: object, record: Wire): string

export declare function entryKeys(): Array<string>

/** `causes` has at most one item, except in an `aggregate`. */
export type Failure =
  | { kind: 'thrown'; index: number }
  | { kind: 'system'; code: string; syscall: string; path?: string; dest?: string }
  | { kind: 'syntax'; text: string }
  | { kind: 'state'; code: StateCode; message: string; causes: Array<Failure> }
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

export declare function formatEntry(host: object, pid: Scalar, cwd: Scalar): string

export type GuardHolder = 'alive' | 'dead' | 'suspect' | 'unknown' | 'barrier'

export interface GuardReport {
  path: string
  holder: GuardHolder
  pid?: number
  ageMs?: number
}

export declare function identityName(name: string): string

export declare function inspectAgentFolder(folder: FilePath, staleHeartbeatMs: number): FolderReport

export declare function isProcessAlive(pid: Scalar): boolean

/**
 * A bit for each member that parsing keeps; none if the members make no entry. Parsing looks only at
 * their kinds, so those are all that is sent: two bits each, as `js/locks/entries.ts` numbers them.
 */
export declare function keptEntryMembers(kinds: number): number

export interface LeaderReport {
  pid: number
  cwd?: string
  alive: boolean
  /** Negative when the heartbeat is in the future. pi-telegram writes none from 0.54. */
  heartbeatAgeMs?: number
  /** Absent when the leader left no sign of the addon. */
  addonVersion?: string
}

export declare function mutateSection(host: object, path: FilePath, isCanonical: boolean, profile: Scalar, section: Scalar): void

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

export declare function ownerLockHolderIsAlive(host: object, record: Wire): boolean

export declare function parseApiId(value: Scalar): Scalar

export declare function parseOwnerLock(text: string): Wire

export interface ProfileReport {
  name: string
  leader?: LeaderReport
  threads: Array<ThreadReport>
}

export declare function readJournalPath(member: Scalar): Scalar

export declare function readOwnerLock(host: object, directory: FilePath): Wire

/** The text of owners.json, if it holds an object. */
export declare function readOwners(path: FilePath): string | null

/** The text of a well-formed state. */
export declare function readState(host: object, path: FilePath, isCanonical: boolean): string

export declare function renameWithRetry(host: object, from: FilePath, to: FilePath, attempts?: number | undefined | null, retryDelayMs?: number | undefined | null): boolean

export interface Repair {
  path: string
  repaired: boolean
  message: string
}

export declare function repairAgentFolder(folder: FilePath, staleHeartbeatMs: number): Array<Repair>

export declare function resetDamagedState(host: object, path: FilePath, isCanonical: boolean): boolean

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

export declare function settlePredecessor(host: object, owner: Wire, nowMs: number, record: Wire): string

export type StateCode = 'invalid' | 'authority-changed' | 'publication-unknown'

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

export declare function withGuard(host: object, path: FilePath, attempts?: number | undefined | null, retryDelayMs?: number | undefined | null): unknown

export declare function writeOwners(host: object, path: FilePath, text: string): void

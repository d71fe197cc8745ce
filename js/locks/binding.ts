/** What `src/binding/{guard,state,lease,entries}.rs` export, and the callbacks that they expect. */
import type { BaseHost } from "../host.js";
import type { Wire } from "../wire.js";
import type {
  TelegramLockAcquireResult,
  TelegramLockContext,
  TelegramLockEntry,
  TelegramLockRuntimeOptions,
  TelegramLockState,
  TelegramOwnedStatePublicationOptions,
  TelegramRename,
  TelegramRuntimeStatePublicationOptions,
} from "./types.js";

export interface PublicationHooks {
  onBoundary: NonNullable<TelegramRuntimeStatePublicationOptions["onPublicationBoundary"]>;
  publishRename: TelegramRename | undefined;
}

export interface SectionReceiver {
  /** Returns false if Rust must send the text. */
  recallSection: (name: string, id: number) => boolean;
  receiveSection: (name: string, id: number, text: string) => void;
}

export interface MutationCallbacks extends PublicationHooks, SectionReceiver {
  isCurrent: () => boolean;
  /** Returns the section's next value as indented JSON. */
  reduce: () => string | undefined;
}

export interface LeaseHost extends BaseHost, PublicationHooks {
  key: () => string;
  nowMs: () => number;
  monotonicMs: () => number;
  isAlive: ((pid: number) => boolean) | undefined;
  mintEpoch: () => number | string | undefined;
  mayHaveAllocated: (generation: number) => boolean;
  cwdOf: (ctx: TelegramLockContext) => string;
  createJournalPath: (ctx: TelegramLockContext) => string | undefined;
}

interface Lease {
  acquire(
    host: LeaseHost,
    ctx: TelegramLockContext,
    force: boolean,
    election: boolean,
    expectedOwner: unknown[],
  ): Wire<TelegramLockAcquireResult>;
  release(host: LeaseHost): Wire<TelegramLockState>;
  state(host: LeaseHost): Wire<TelegramLockState>;
  statusLabel(host: LeaseHost): string;
  journalPath(key: string): string | undefined;
  owns(host: LeaseHost, key: string, ctx: TelegramLockContext | undefined): boolean;
  ownedEpoch(host: LeaseHost, key: string): number | string | undefined;
  refresh(host: LeaseHost, ctx: TelegramLockContext | undefined): boolean;
  commitIfOwned(host: LeaseHost & { commit: () => void }): boolean;
  publishIfOwned(
    host: LeaseHost & MutationCallbacks,
    section: string,
    scope: Wire<TelegramOwnedStatePublicationOptions["expectedScope"]>,
  ): boolean;
}

export interface LocksBinding {
  withGuard<T>(
    host: BaseHost & { operation: () => T; publishRename?: TelegramRename; recoveryRename?: TelegramRename },
    path: string,
    attempts: number | undefined,
    retryDelayMs: number | undefined,
  ): T;
  renameWithRetry(
    host: BaseHost & { rename?: TelegramRename },
    from: string,
    to: string,
    attempts: number | undefined,
    retryDelayMs: number | undefined,
  ): boolean;

  readState(host: BaseHost, path: string, isCanonical: boolean): string;
  mutateSection(
    host: BaseHost & MutationCallbacks,
    path: string,
    isCanonical: boolean,
    profile: string,
    section: string,
  ): void;
  resetDamagedState(
    host: BaseHost & SectionReceiver & { isValidProfile?: (profile: string) => boolean },
    path: string,
    isCanonical: boolean,
  ): boolean;

  Lease: new (
    host: BaseHost,
    path: string,
    stateIsCanonical: boolean | undefined,
    options: Wire<TelegramLockRuntimeOptions>,
  ) => Lease;
  readOwners(path: string): string | null;
  writeOwners(host: BaseHost, path: string, text: string): void;
  entryKeys(): (keyof TelegramLockEntry)[];
  keptEntryMembers(kinds: number): number;
  readJournalPath(member: unknown): string | undefined;
  formatEntry(host: BaseHost, pid: number, cwd: string | undefined): string;
  isProcessAlive(pid: number): boolean;
}

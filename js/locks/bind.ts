/** Makes the module's functions for one host. */
import { readOwners } from "./entries.js";
import type { GENERATIONS, TelegramHostGeneration } from "./generations.js";
import { withFileTransaction } from "./guard.js";
import { describeHost, type Host, type TelegramLocksPorts } from "./host.js";
import { createJournalPathResolver } from "./journal.js";
import { createLockRuntime } from "./lease.js";
import { createPollingRuntime } from "./polling/index.js";
import type { TelegramLockedPollingRuntime, TelegramLockedPollingRuntimeDeps } from "./polling/types.js";
import * as portless from "./portless.js";
import { createStateAccess } from "./state-access.js";
import { mutateSection, readState, resetDamagedState, withStateTransaction } from "./state.js";
import type { TelegramStorage } from "./storage-types.js";
import type {
  SynchronousCallback,
  TelegramFileTransactionOptions,
  TelegramLeaderJournalPathResolver,
  TelegramLeaderJournalPathResolverDeps,
  TelegramLockContext,
  TelegramLockRuntime,
  TelegramLockRuntimeOptions,
} from "./types.js";

/** The exports that are added to the storage exports when the whole locks module is replaced. */
export type TelegramLocksBeyondStorage = typeof portless & {
  /** Reads owners.json. A file that is missing, unreadable or malformed reads as `{}`. */
  readLocks: (path?: string) => Record<string, unknown>;

  /**
   * Finds the leader's polling journal: the one that the lease names, else an existing `inbox.json`,
   * else one in the session's folder.
   */
  createTelegramLeaderJournalPathResolver: (
    deps: TelegramLeaderJournalPathResolverDeps,
  ) => TelegramLeaderJournalPathResolver;

  /**
   * Ties the host's polling to the lease: it starts only with the lease, renews it while it runs, and
   * stops when it is lost. The timers do not keep the process alive.
   */
  createTelegramLockedPollingRuntime: <TContext extends TelegramLockContext>(
    deps: TelegramLockedPollingRuntimeDeps<TContext>,
  ) => TelegramLockedPollingRuntime<TContext>;
};

/**
 * What a caller gets who names no generation: the exports of 0.52, except that an `async` callback under a
 * guard is refused.
 */
export type TelegramLocks = TelegramLocksBeyondStorage &
  Pick<
    TelegramStorage,
    "readTelegramRuntimeState" | "mutateTelegramRuntimeStateSection" | "resetDamagedTelegramRuntimeState"
  > & {
    /** See {@link TelegramStorage.withTelegramFileTransaction}. */
    withTelegramFileTransaction: <T, Awaited = never>(
      transactionPath: string,
      operation: SynchronousCallback<T, Awaited>,
      options?: TelegramFileTransactionOptions,
    ) => T;

    /** See {@link TelegramStorage.createTelegramLockRuntime}. */
    createTelegramLockRuntime: <TContext extends TelegramLockContext>(
      options?: TelegramLockRuntimeOptions,
    ) => TelegramLockRuntime<TContext>;
  };

type Row<Name extends TelegramHostGeneration> = (typeof GENERATIONS)[Name];

/** What replaces the host's own exports in a generation. */
export type TelegramLocksOf<Name extends TelegramHostGeneration> = Pick<
  TelegramStorage<Row<Name>["methods"][number]>,
  Row<Name>["exports"][number]
> &
  (Row<Name>["replaces"] extends "modules" ? TelegramLocksBeyondStorage : unknown);

function storageOf(host: Host): TelegramStorage {
  return {
    withTelegramFileTransaction: (path, operation, options) =>
      withFileTransaction(host, path, operation, options),
    createTelegramLockRuntime: (options) => createLockRuntime(host, options),
    readTelegramRuntimeState: (path) => readState(host, path),
    mutateTelegramRuntimeStateSection: (...parameters) => mutateSection(host, ...parameters),
    resetDamagedTelegramRuntimeState: (...parameters) => resetDamagedState(host, ...parameters),
    withTelegramRuntimeStateTransaction: (path, operation, options) =>
      withStateTransaction(host, path, operation, options),
    createTelegramRuntimeStateAccess: (agentDir) => createStateAccess(host, agentDir),
  };
}

function beyondStorageOf(host: Host): TelegramLocksBeyondStorage {
  // Only generation 0.28 uses this polling runtime; later hosts keep their own. A caller who names no
  // generation gets the polling rules of 0.52.
  const pollingRules = {
    namesAutoStartMode: host.isStandalone,
    rejectsElection: (error: unknown) => host.isStandalone && error instanceof host.StateError,
  };
  return {
    ...portless,
    readLocks: (path = host.resolvePath("resolveTelegramOwnersPath")()) => readOwners(path),
    createTelegramLeaderJournalPathResolver: (deps) => createJournalPathResolver(host.resolvePath, deps),
    createTelegramLockedPollingRuntime: (deps) => createPollingRuntime(pollingRules, deps),
  };
}

/** This module's functions and constants, using a host's ports. One call does not affect another. */
export function bindTelegramLocks(ports?: TelegramLocksPorts & { generation?: undefined }): TelegramLocks;
/** The exports that replace the host's own in `generation`, with that generation's rules. */
export function bindTelegramLocks<Name extends TelegramHostGeneration>(
  ports: TelegramLocksPorts & { generation: Name },
): TelegramLocksOf<Name>;
export function bindTelegramLocks({
  generation,
  ...ports
}: TelegramLocksPorts & { generation?: TelegramHostGeneration } = {}): object {
  const host = describeHost(generation, ports);
  const storage = Object.entries(storageOf(host)).filter(([name]) => host.generation.exports.includes(name));
  const isWholeModule = host.isStandalone || host.generation.replaces === "modules";
  return { ...(isWholeModule && beyondStorageOf(host)), ...Object.fromEntries(storage) };
}

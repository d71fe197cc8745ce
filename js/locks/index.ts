/** `pi-telegram-native/locks`: everything that pi-telegram's `lib/locks.ts` exports. */
import { pathsFrom, type TelegramPathsPort } from "../paths.js";
import { readOwners } from "./entries.js";
import { createJournalPathResolver } from "./journal.js";
import { createLockRuntime } from "./lease.js";
import * as portless from "./portless.js";
import type {
  TelegramLeaderJournalPathResolver,
  TelegramLeaderJournalPathResolverDeps,
  TelegramLockContext,
  TelegramLockRuntime,
  TelegramLockRuntimeOptions,
} from "./types.js";

export type { TelegramPathsPort } from "../paths.js";
export type * from "./polling/types.js";
export * from "./portless.js";
export type * from "./types.js";

export interface TelegramLocksPorts {
  /** The host's `lib/paths.ts`. What it lacks is taken from pi-telegram 0.52's layout. */
  paths?: Partial<TelegramPathsPort>;
}

/** The functions and constants of this module. */
export type TelegramLocks = typeof portless & {
  readLocks: typeof readLocks;
  createTelegramLockRuntime: typeof createTelegramLockRuntime;
  createTelegramLeaderJournalPathResolver: typeof createTelegramLeaderJournalPathResolver;
};

/** This module's functions and constants, using a host's own paths. Bindings do not affect each other. */
export function bindTelegramLocks(ports: TelegramLocksPorts = {}): TelegramLocks {
  const paths = pathsFrom(ports.paths);
  return {
    ...portless,
    readLocks: (path = paths("resolveTelegramOwnersPath")()) => readOwners(path),
    createTelegramLockRuntime: (options = {}) => createLockRuntime(paths, options),
    createTelegramLeaderJournalPathResolver: (deps) => createJournalPathResolver(paths, deps),
  };
}

const unbound = bindTelegramLocks();

/** Reads owners.json. A file that is missing, unreadable or malformed reads as `{}`. */
export function readLocks(path?: string): Record<string, unknown> {
  return unbound.readLocks(path);
}

/** Creates a handle on the lease, kept in owners.json or in the version-2 state. It touches no file yet. */
export function createTelegramLockRuntime<TContext extends TelegramLockContext>(
  options?: TelegramLockRuntimeOptions,
): TelegramLockRuntime<TContext> {
  return unbound.createTelegramLockRuntime(options);
}

/**
 * Finds the leader's polling journal: the one that the lease names, else an existing `inbox.json`,
 * else one in the session's folder.
 */
export function createTelegramLeaderJournalPathResolver(
  deps: TelegramLeaderJournalPathResolverDeps,
): TelegramLeaderJournalPathResolver {
  return unbound.createTelegramLeaderJournalPathResolver(deps);
}

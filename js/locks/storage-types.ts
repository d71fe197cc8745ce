/** The storage exports: the part of pi-telegram's locks module that touches files. */
import type {
  TelegramFileTransactionOptions,
  TelegramLockContext,
  TelegramLockMethods,
  TelegramLockRuntimeOptions,
  TelegramRuntimeStateAccess,
  TelegramRuntimeStateFile,
  TelegramRuntimeStateProfile,
  TelegramRuntimeStatePublicationOptions,
  TelegramRuntimeStateSection,
  TelegramRuntimeStateSectionReducer,
  TelegramRuntimeStateTransaction,
} from "./types.js";

/**
 * The storage exports of the latest generation. `Method` narrows a lock runtime to the methods of an earlier
 * one.
 */
export interface TelegramStorage<
  Method extends keyof TelegramLockMethods<never> = keyof TelegramLockMethods<never>,
> {
  /**
   * Runs `operation` while holding the cross-process guard at `transactionPath`, and returns its result.
   * The guard of a dead holder is reclaimed. Waiting blocks the thread, for two seconds by default.
   *
   * @throws If the wait times out, or at once if this thread already holds the guard.
   */
  withTelegramFileTransaction: <T>(
    transactionPath: string,
    operation: () => T,
    options?: TelegramFileTransactionOptions,
  ) => T;

  /** Creates a handle on the lease, kept in owners.json or in the version-2 state. It touches no file yet. */
  createTelegramLockRuntime: <TContext extends TelegramLockContext>(
    options?: TelegramLockRuntimeOptions,
  ) => Pick<TelegramLockMethods<TContext>, Method>;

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
  mutateTelegramRuntimeStateSection: <T>(
    path: string,
    profile: string,
    section: TelegramRuntimeStateSection,
    mutate: TelegramRuntimeStateSectionReducer<T>,
    options: TelegramRuntimeStatePublicationOptions,
  ) => T;

  /**
   * Replaces the state of all profiles with an empty one if the envelope or a lease is malformed, or
   * if `validateProfile` throws. The old bytes are kept under `runtime/`. A file that cannot be read
   * is not damaged, and its error is thrown. `assertCurrent` can stop the reset at each step by throwing.
   *
   * @returns Whether the state was replaced.
   */
  resetDamagedTelegramRuntimeState: (
    path: string,
    validateProfile?: (profile: string, sections: Readonly<TelegramRuntimeStateProfile>) => void,
    assertCurrent?: () => void,
    transact?: TelegramRuntimeStateTransaction,
  ) => boolean;

  /** Runs an operation under the guard of the state at a path. */
  withTelegramRuntimeStateTransaction: TelegramRuntimeStateTransaction;

  /** The transaction and the authority check that the extension passes to everything that uses the state. */
  createTelegramRuntimeStateAccess: (agentDir: string) => TelegramRuntimeStateAccess;
}

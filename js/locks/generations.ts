/**
 * The one table of what differs between pi-telegram's releases. A generation is named after its first release,
 * and lasts until the next one. This file imports nothing, so that the command line can read it without the binary.
 */

export interface Generation {
  /**
   * Whether a leader keeps writing the time into its lease entry. Where it does not, `acquire` accepts
   * `unresponsiveOwner` instead.
   */
  heartbeats: boolean;
  /** A lenient guard waits for a holder that it cannot verify. A strict one refuses at once. */
  guards: "lenient" | "strict";
  /** Whether the host passes in the transaction that every write of the state must run in. */
  stateTransaction: "none" | "injected";
  /** `modules` is all of locks and the thread store. `storage` is only the exports of locks that touch files. */
  replaces: "modules" | "storage";
  /** The storage exports. */
  exports: readonly string[];
  /** The methods of a lock runtime. */
  methods: readonly string[];
}

const OWNERS_EXPORTS = ["withTelegramFileTransaction", "createTelegramLockRuntime"] as const;
const STATE_EXPORTS = [
  ...OWNERS_EXPORTS,
  "readTelegramRuntimeState",
  "mutateTelegramRuntimeStateSection",
  "resetDamagedTelegramRuntimeState",
] as const;
const ACCESS_EXPORTS = [
  ...STATE_EXPORTS,
  "withTelegramRuntimeStateTransaction",
  "createTelegramRuntimeStateAccess",
] as const;

const OWNERS_METHODS = [
  "acquire",
  "release",
  "getState",
  "getStatusLabel",
  "getOwnedLeaderEpoch",
  "owns",
  "commitIfOwned",
  "refresh",
] as const;
const STATE_METHODS = [...OWNERS_METHODS, "getJournalPath", "publishStateSectionIfOwned"] as const;
const SCOPE_METHODS = [...STATE_METHODS, "getStorageScope", "captureFollowerRegistrationScope"] as const;

// prettier-ignore
export const GENERATIONS = {
  "0.28":   { heartbeats: true,  guards: "lenient", stateTransaction: "none",     replaces: "modules", exports: OWNERS_EXPORTS, methods: OWNERS_METHODS },
  "0.37":   { heartbeats: true,  guards: "lenient", stateTransaction: "none",     replaces: "storage", exports: OWNERS_EXPORTS, methods: OWNERS_METHODS },
  "0.52":   { heartbeats: true,  guards: "lenient", stateTransaction: "none",     replaces: "storage", exports: STATE_EXPORTS,  methods: STATE_METHODS },
  "0.54":   { heartbeats: false, guards: "lenient", stateTransaction: "none",     replaces: "storage", exports: STATE_EXPORTS,  methods: STATE_METHODS },
  "0.59":   { heartbeats: false, guards: "strict",  stateTransaction: "none",     replaces: "storage", exports: STATE_EXPORTS,  methods: SCOPE_METHODS },
  "0.59.3": { heartbeats: false, guards: "strict",  stateTransaction: "injected", replaces: "storage", exports: ACCESS_EXPORTS, methods: SCOPE_METHODS },
} as const satisfies Record<string, Generation>;

/** A range of pi-telegram's releases, named after the first of them. */
export type TelegramHostGeneration = keyof typeof GENERATIONS;

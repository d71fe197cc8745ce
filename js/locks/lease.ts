/** The lock runtime. The native lease has the rules; this file puts the host's transaction and checks around them. */
import { native } from "../addon.js";
import type { Ask, PublicationCallbacks } from "../binding.js";
import { TELEGRAM_LOCK_KEY } from "./constants.js";
import { formatTelegramLockEntry, isSameTelegramLockOwner } from "./entries.js";
import { withOwnersGuard } from "./guard.js";
import { type Host, requireSynchronous } from "./host.js";
import { originalFor } from "./known-options.js";
import { leaseCallbacks, leaseOptions } from "./lease-settings.js";
import { isOwnAuthorityCheck } from "./state-access.js";
import { inSectionTransaction, isCanonical, isSynchronousOutcome, mutateSection } from "./state.js";
import type {
  TelegramActiveProfileGetter,
  TelegramLockAcquireResult,
  TelegramLockContext,
  TelegramLockEntry,
  TelegramLockMethods,
  TelegramLockRuntimeOptions,
  TelegramLockState,
} from "./types.js";

/** A write of owners.json has no `isCurrent` check, so its fence never throws. */
const UNFENCED: PublicationCallbacks = { fence: () => {} };

/** The lease's key for a profile. */
export function resolveTelegramLockKey(activeProfile?: string): string {
  return activeProfile || TELEGRAM_LOCK_KEY;
}

/** A `key` option that follows the active profile. */
export function createTelegramLockKeyResolver(activeProfile: TelegramActiveProfileGetter): () => string {
  return () => resolveTelegramLockKey(activeProfile.getActiveProfileName());
}

/**
 * Returns a function that reads the session's working folder. Pi's context throws once its session has ended.
 * The function then gives `null`, which matches no entry that names a folder.
 */
function cwdOf(ctx: TelegramLockContext | undefined): Ask | undefined {
  const ask = () => {
    try {
      return ctx?.cwd ?? null;
    } catch {
      return null;
    }
  };
  return ctx ? ask : undefined;
}

function labelOf(state: TelegramLockState): string {
  const label = state.kind.replace("-", " ");
  const namesLeader = state.kind === "active-elsewhere" || state.kind === "stale";
  return namesLeader ? `${label} (${formatTelegramLockEntry(state.lock)})` : label;
}

/** A check that stays false once it has been false, has thrown or has been called from within itself. */
function latched(check: () => boolean): () => boolean {
  let state: "good" | "checking" | "lost" = "good";
  return () => {
    if (state !== "good") return ((state = "lost"), false);
    state = "checking";
    try {
      state = check() && state === "checking" ? "good" : "lost";
    } catch {
      state = "lost";
    }
    return state === "good";
  };
}

function createMethods<TContext extends TelegramLockContext>(
  host: Host,
  options: TelegramLockRuntimeOptions,
): TelegramLockMethods<TContext> {
  const { createError, generation } = host;
  const { key, statePath, stateTransaction } = options;
  const isInjected = generation.stateTransaction === "injected" && statePath;
  const assertAuthority = isInjected ? options.assertStateAuthority : undefined;
  // Our own check fails only after a cutover, which is never undone. So checking after a read is enough.
  const checksBeforeReads = !isOwnAuthorityCheck(assertAuthority);
  if (statePath && options.locksPath)
    throw new host.StateError("invalid", "Telegram transport must select one storage identity.");
  // Writes refuse a state whose path is not canonical. Reads must find no leader there, so they are given an
  // empty path, which names no file.
  const readableState = isCanonical(statePath) ? statePath! : "";
  const path = statePath
    ? readableState
    : (options.locksPath ?? host.resolvePath("resolveTelegramOwnersPath")());
  const lease = new native.Lease(path, !!statePath, leaseOptions(host, options));
  const callbacks = leaseCallbacks(host, options);
  const activeProfile =
    typeof key === "function" ? () => resolveTelegramLockKey(key()) : () => key ?? TELEGRAM_LOCK_KEY;

  function hasAuthority(): boolean {
    try {
      assertAuthority?.(statePath!);
      return true;
    } catch {
      lease.revoke();
      return false;
    }
  }

  /** Reads the lease without the guard. If the host withdraws its authority meanwhile, the answer is `withoutLease`. */
  function read<T>(withoutLease: T, ask: (profile: string) => T): T {
    const profile = activeProfile();
    if (checksBeforeReads && !hasAuthority()) return withoutLease;
    const answer = ask(profile);
    return hasAuthority() ? answer : withoutLease;
  }

  function transact<T>(write: (profile: string, publication: PublicationCallbacks) => T): T {
    if (!statePath) return withOwnersGuard(host, path, () => write(activeProfile(), UNFENCED));
    const profile = activeProfile();
    const fenced = {
      ...options.statePublication,
      stateTransaction,
      isCurrent: () => activeProfile() === profile,
    };
    return inSectionTransaction(host, statePath, profile, "transport", fenced, (publication) =>
      write(profile, publication),
    );
  }

  const storedEntry = (profile: string) =>
    read<TelegramLockEntry | undefined>(undefined, () => lease.storedEntry(profile));
  /** Whether this runtime and the file both still have this term. */
  const stillHolds = (profile: string, term: string | null) =>
    term !== null && lease.heldTerm(profile) === term && read(false, () => lease.owns(createError, profile));
  const getState = () =>
    read<TelegramLockState>(
      { kind: "inactive" },
      (profile) => lease.state(createError, callbacks, profile) as TelegramLockState,
    );

  return {
    getState,
    getStatusLabel: () => labelOf(getState()),
    getJournalPath: () => read(undefined, (profile) => lease.journalPath(profile)),
    getStorageScope: () => (statePath ? { path: statePath, profile: activeProfile() } : undefined),
    owns: (ctx) => read(false, (profile) => lease.owns(createError, profile, cwdOf(ctx))),
    getOwnedLeaderEpoch: () => read(undefined, (profile) => lease.ownedEpoch(createError, profile)),

    acquire(ctx, { force, election, expectedOwner, unresponsiveOwner } = {}) {
      const request = {
        cwd: () => ctx.cwd,
        createJournalPath: () => options.createJournalPath?.(ctx) ?? null,
        force: !!force,
        election: !!election,
        expectedLeader: expectedOwner,
        unresponsiveLeader: generation.heartbeats ? undefined : unresponsiveOwner,
      };
      const outcome = transact((profile, publication) =>
        lease.acquire(createError, callbacks, profile, publication, request),
      );
      const lock: TelegramLockEntry =
        typeof outcome.lock === "string" ? JSON.parse(outcome.lock) : outcome.lock;
      return { ...outcome, lock } as TelegramLockAcquireResult;
    },

    refresh(ctx) {
      if (lease.isRevoked()) return false;
      const isUpToDate = (profile: string) => lease.isUpToDate(createError, callbacks, profile, cwdOf(ctx));
      if (!generation.heartbeats && read(false, isUpToDate)) return true;
      return transact((profile, publication) =>
        lease.refresh(createError, callbacks, profile, publication, cwdOf(ctx)),
      );
    },

    release() {
      // Revoke first, so that this process stops acting as the leader even if the write fails.
      lease.revoke();
      return transact((profile, publication) =>
        lease.release(createError, callbacks, profile, publication),
      ) as TelegramLockState;
    },

    commitIfOwned(commit) {
      requireSynchronous(host, commit);
      if (lease.isRevoked()) return false;
      return transact((profile, { fence }) => {
        let isHeld = lease.confirm(createError, profile);
        if (isHeld) {
          commit();
          // The commit cannot be undone. But with the version-2 state, the answer is false if the lease was
          // lost while it ran.
          if (statePath) isHeld = stillHolds(profile, lease.heldTerm(profile));
        }
        fence();
        return isHeld;
      });
    },

    publishStateSectionIfOwned(section, mutate, publication) {
      if (section !== "workspace" && section !== "runtime") {
        const message =
          "Telegram owner section publication is restricted to Workspace and runtime observations.";
        throw new host.StateError("invalid", message);
      }
      if (!statePath) throw new host.StateError("invalid", "Consolidated transport storage is not selected.");
      const profile = activeProfile();
      const term = lease.heldTerm(profile);
      const scope = publication.expectedScope || { path: statePath, profile };
      const isCurrent = () =>
        activeProfile() === profile &&
        lease.heldTerm(profile) === term &&
        publication.isCurrent() &&
        stillHolds(profile, term);
      const isInScope = scope.path === statePath && scope.profile === profile;
      if (!isInScope || !term || !publication.isCurrent() || !isCurrent()) return { committed: false };
      // pi-telegram lets this reducer leave out `value` or `result`, so both are filled in. A promise is
      // passed on as it is, for `mutateSection` to refuse.
      const reduce: typeof mutate = (current, observed) => {
        const outcome = mutate(current, observed);
        return isSynchronousOutcome(outcome) ? { value: outcome.value, result: outcome.result } : outcome;
      };
      const fenced = { ...publication, stateTransaction, isCurrent };
      return { committed: true, result: mutateSection(host, statePath, profile, section, reduce, fenced) };
    },

    captureFollowerRegistrationScope(leader) {
      const [profile, captured] = [activeProfile(), { ...leader }];
      const isSameLeader = (entry: TelegramLockEntry | undefined) =>
        isSameTelegramLockOwner(entry, captured) &&
        entry?.busSocketPath === captured.busSocketPath &&
        entry?.busSecret === captured.busSecret;
      const isCurrent = latched(
        () =>
          activeProfile() === profile && isSameLeader(storedEntry(profile)) && activeProfile() === profile,
      );
      isCurrent();
      return isCurrent;
    },
  };
}

/** A runtime with just the methods that the host's generation has. */
export function createLockRuntime<TContext extends TelegramLockContext>(
  host: Host,
  options: TelegramLockRuntimeOptions = {},
): TelegramLockMethods<TContext> {
  const original = originalFor(host, "createTelegramLockRuntime", options);
  if (original) return original(options);
  const methods = Object.entries(createMethods<TContext>(host, options));
  const offered = methods.filter(([name]) => host.generation.methods.includes(name));
  return Object.fromEntries(offered) as unknown as TelegramLockMethods<TContext>;
}

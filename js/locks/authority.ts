/** Checks that a Pi session is still current and that its process holds the lease. */
import type {
  TelegramLockContext,
  TelegramLockContextStore,
  TelegramLockOwnershipGuard,
  TelegramLockRuntime,
  TelegramLockRuntimeWithoutJournal,
  TelegramOwnedStateSessionPort,
} from "./types.js";

/** Wraps a lock runtime so that it only answers whether a context holds the lease. */
export function createTelegramLockOwnershipGuard<TContext extends TelegramLockContext>(
  lock: TelegramLockRuntimeWithoutJournal<TContext>,
): TelegramLockOwnershipGuard<TContext> {
  return { ownsContext: (ctx) => lock.owns(ctx) };
}

/** Returns a check that there is a current session and that it holds the lease. */
export function createTelegramDirectDeliveryOwnershipChecker<TContext extends TelegramLockContext>(deps: {
  lock: TelegramLockRuntimeWithoutJournal<TContext>;
  contextStore: TelegramLockContextStore<TContext>;
}): () => boolean {
  return () => {
    const session = deps.contextStore.get();
    return !!session && deps.lock.owns(session);
  };
}

/**
 * Returns a function that captures the present session and term of leadership, if there are both.
 * The captured check turns false when either ends, and a successor does not revive it.
 */
export function createTelegramOwnedStateAuthorityCapture<TContext extends TelegramLockContext>(
  lock: Pick<TelegramLockRuntime<TContext>, "owns" | "getOwnedLeaderEpoch">,
  session: TelegramOwnedStateSessionPort<TContext>,
): () => (() => boolean) | undefined {
  return () => {
    const [ctx, generation] = [session.get(), session.getGeneration()];
    if (ctx === undefined) return undefined;
    const isSameSession = () => session.isCurrent(ctx, generation);
    const term = isSameSession() ? lock.getOwnedLeaderEpoch() : undefined;
    const holds = () => isSameSession() && lock.owns(ctx) && lock.getOwnedLeaderEpoch() === term;
    return term !== undefined && holds() ? holds : undefined;
  };
}

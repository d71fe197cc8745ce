/** The polling runtime's methods. `machine.ts` has its states, and is the place to start reading. */
import type { TelegramLockContext } from "../types.js";
import { scheduleAutoStart } from "./auto-start.js";
import { yieldToConflict } from "./conflict.js";
import { PollingMachine, type PollingRules } from "./machine.js";
import { disconnected } from "./messages.js";
import { createStart } from "./start.js";
import type {
  TelegramFollowerRegistration,
  TelegramLockedPollingRuntime,
  TelegramLockedPollingRuntimeDeps,
} from "./types.js";
import type { Deps } from "./watcher.js";

export function createPollingRuntime<TContext extends TelegramLockContext>(
  rules: PollingRules,
  deps: TelegramLockedPollingRuntimeDeps<TContext>,
): TelegramLockedPollingRuntime<TContext> {
  const machine = new PollingMachine(deps as unknown as Deps, rules);

  function captureStop(): ReturnType<TelegramLockedPollingRuntime<TContext>["captureStop"]> {
    const capturedAt = machine.calls.latest;
    // Only a start supersedes a stop. A suspension or a second stop wants the same thing.
    const isCurrent = () => !machine.calls.hasStartAfter(capturedAt);
    const requireCurrent = () => {
      if (!isCurrent()) throw new Error("Telegram disconnect was superseded by a new connection.");
    };
    return {
      isCurrent,
      async stop() {
        requireCurrent();
        await machine.suspend();
        requireCurrent();
        const found = deps.lock.release();
        deps.onTransportAvailabilityChanged?.();
        return disconnected(found);
      },
    };
  }

  function captureTransportAuthority(ctx: TContext): (() => boolean) | undefined {
    const { term } = machine;
    if (term?.ctx !== ctx) return undefined;
    const capturedAt = machine.calls.latest;
    const holds = () =>
      machine.term?.call === term.call && machine.isCurrent(capturedAt, ctx) && deps.lock.owns(term.leader);
    return holds() ? holds : undefined;
  }

  function withStatusUpdate(
    name: "registerFollowerWithOwner" | "restoreFollowerWithOwner",
  ): TelegramFollowerRegistration<TContext> | undefined {
    if (!deps[name]) return undefined;
    return async (ctx, owner) => {
      const joined = await deps[name]?.(ctx, owner);
      if (joined) deps.updateStatus(ctx);
      return joined === true;
    };
  }

  return {
    start: createStart(machine),
    stop: () => captureStop().stop(),
    captureStop,
    suspend: () => machine.suspend(),
    captureTransportAuthority,
    isSuspended: () => machine.isSuspended,
    onPersistentConflict: (ctx, count) => yieldToConflict(machine, ctx, count),
    onSessionStart: async (_event, ctx) => scheduleAutoStart(machine, ctx),
    registerFollowerWithOwner: withStatusUpdate("registerFollowerWithOwner"),
    restoreFollowerWithOwner: withStatusUpdate("restoreFollowerWithOwner"),
    stopFollowerRegistration: deps.stopFollowerRegistration,
  };
}

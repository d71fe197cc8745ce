/** An explicit start: take the lease and lead, or follow whoever has it. */
import { messageOf } from "../../errors.js";
import { isSameTelegramLockOwner } from "../entries.js";
import type { TelegramLockAcquireResult, TelegramLockContext, TelegramLockEntry } from "../types.js";
import type { Call } from "./calls.js";
import type { PollingMachine } from "./machine.js";
import * as messages from "./messages.js";
import type {
  TelegramLockedPollingStartOptions as Options,
  TelegramLockedPollingStartResult as Result,
} from "./types.js";

export function createStart(
  machine: PollingMachine,
): (ctx: TelegramLockContext, options?: Options) => Promise<Result> {
  const { deps } = machine;
  /** A forced start replaces only the leader that the user was asked about. */
  let lastRefusedBy: TelegramLockEntry | undefined;

  async function start(ctx: TelegramLockContext, options: Options = {}): Promise<Result> {
    if (!deps.hasBotToken()) {
      return { ok: false, message: deps.getBotTokenDiagnostic?.() ?? "Telegram bot is not configured." };
    }
    if (!(deps.canStartPolling?.(ctx) ?? true)) {
      const message = deps.formatStartBlockedMessage?.(ctx);
      return { ok: false, message: message ?? "Telegram polling is unavailable in this Pi run mode." };
    }
    if (!machine.isLive(ctx)) return messages.cancelled();
    const call = machine.beginStart();
    while (machine.standingDown) await machine.standingDown;
    if (!machine.isCurrent(call, ctx)) return messages.cancelled();
    if (!options.election) return connect(call, ctx, options);
    try {
      return await connect(call, ctx, options);
    } catch (error) {
      // The host holds elections from a timer, where a rejection would end the follower's Pi.
      if (machine.rules.rejectsElection(error)) throw error;
      machine.record("election", error);
      return machine.term?.call === call ? messages.connected(false) : messages.electionNotHeld();
    }
  }

  async function connect(call: Call, ctx: TelegramLockContext, options: Options): Promise<Result> {
    const acquired = acquire(ctx, options);
    lastRefusedBy = acquired.ok ? undefined : acquired.lock;
    if (!acquired.ok) {
      return options.election ? messages.electionLost(acquired.lock) : follow(call, ctx, acquired.lock);
    }
    await machine.lead(call, ctx, options);
    if (machine.term?.call !== call) {
      return machine.isCurrent(call, ctx) ? messages.leadershipChanged() : messages.cancelled();
    }
    machine.announce(ctx);
    return messages.connected(acquired.replacedStale);
  }

  function acquire(ctx: TelegramLockContext, { force, election }: Options): TelegramLockAcquireResult {
    if (!election) machine.recordFailureOf("state-reset", resetDamagedState);
    const expectedOwner = election?.expectedOwner ?? (force ? lastRefusedBy : undefined);
    const first = deps.lock.acquire(ctx, { force, expectedOwner, election: election !== undefined });
    if (first.ok || election) return first;
    // After a reload, the lease is held by an older runtime of this very process. It is taken over without
    // asking the user.
    const state = deps.lock.getState();
    const isReload = state.kind === "active-here" && isSameTelegramLockOwner(state.lock, first.lock);
    return isReload ? deps.lock.acquire(ctx, { force: true, expectedOwner: first.lock }) : first;
  }

  function resetDamagedState(): void {
    const message = "Damaged Telegram runtime state was reset; previous runtime continuity was discarded.";
    if (deps.resetDamagedState?.()) machine.record("state-reset", new Error(message));
  }

  async function follow(call: Call, ctx: TelegramLockContext, leader: TelegramLockEntry): Promise<Result> {
    if (!deps.registerFollowerWithOwner) return messages.refused(leader);
    try {
      const registered = await deps.registerFollowerWithOwner(ctx, leader);
      // A suspension came while this was under way, before there was a registration for it to stop.
      if (registered && machine.calls.endsInStop) deps.stopFollowerRegistration?.();
      if (!machine.isCurrent(call, ctx)) return messages.cancelled();
      if (!registered) return messages.refused(leader, registered === false ? "not registered" : undefined);
      deps.updateStatus(ctx);
      return { ok: true, canTakeover: false };
    } catch (error) {
      deps.recordRuntimeEvent?.("bus", error, { phase: "follower-register" });
      return messages.refused(leader, messageOf(error));
    }
  }

  return start;
}

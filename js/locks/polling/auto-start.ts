/** Resuming in the background when a session starts. */
import type { TelegramLockContext, TelegramLockEntry } from "../types.js";
import type { Call } from "./calls.js";
import type { PollingMachine } from "./machine.js";

type Plan =
  { mode: "leader"; acquire: () => boolean } | { mode: "follower-restore"; leader: TelegramLockEntry };

export function scheduleAutoStart(machine: PollingMachine, ctx: TelegramLockContext): void {
  const { deps } = machine;
  const plan = choosePlan(machine, ctx);
  if (!plan || !machine.isLive(ctx)) return;
  const call = machine.beginStart();
  const scheduledAtMs = Date.now();
  deps.recordRuntimeEvent?.("lock", "Telegram auto-start scheduled", {
    phase: "auto-start-scheduled",
    ...(machine.rules.namesAutoStartMode && { mode: plan.mode }),
  });
  // A later stop always cancels this. A later start does only if it took control, and is either still starting
  // up or has the lease.
  const isCancelled = () =>
    machine.calls.hasStopAfter(call) ||
    (machine.calls.isOvertaken(call) && (!machine.isSettled || deps.lock.owns(ctx)));
  const isWanted = () => machine.autoStart === done && machine.isLive(ctx) && !isCancelled();

  const run = async (): Promise<void> => {
    await new Promise((resolve) => setTimeout(resolve, 0));
    while (machine.standingDown && isWanted()) await machine.standingDown;
    if (!isWanted()) return;
    if (plan.mode === "follower-restore") return restoreFollower(machine, call, ctx, plan.leader);
    if (!plan.acquire()) return;
    await machine.lead(call, ctx, {});
    if (machine.term?.call !== call) return;
    machine.announce(ctx);
    const details = { phase: "auto-start-complete", durationMs: Date.now() - scheduledAtMs };
    deps.recordRuntimeEvent?.("lock", "Telegram auto-start completed", details);
  };
  const done: Promise<void> = run()
    .catch((error: unknown) => machine.record("auto-start", error))
    .finally(() => {
      if (machine.autoStart === done) machine.autoStart = undefined;
    });
  machine.autoStart = done;
}

function choosePlan({ deps }: PollingMachine, ctx: TelegramLockContext): Plan | undefined {
  if (!deps.hasBotToken() || !(deps.canStartPolling?.(ctx) ?? true)) return undefined;
  if (deps.lock.owns(ctx)) return { mode: "leader", acquire: () => true };
  const state = deps.lock.getState();
  // Pi was restarted in the dead leader's folder.
  if (state.kind === "stale" && state.lock.cwd === ctx.cwd) {
    return { mode: "leader", acquire: () => deps.lock.acquire(ctx).ok };
  }
  // The extension was reloaded in the leading process.
  if (state.kind === "active-here" && (!state.lock.cwd || state.lock.cwd === ctx.cwd)) {
    const handOff = { force: true, expectedOwner: state.lock };
    return { mode: "leader", acquire: () => deps.lock.acquire(ctx, handOff).ok };
  }
  if (state.kind === "active-elsewhere" && deps.restoreFollowerWithOwner) {
    return { mode: "follower-restore", leader: state.lock };
  }
  return undefined;
}

async function restoreFollower(
  machine: PollingMachine,
  call: Call,
  ctx: TelegramLockContext,
  leader: TelegramLockEntry,
): Promise<void> {
  const { deps, calls } = machine;
  // A start that came later registers as a follower itself.
  if (calls.hasStartAfter(call)) return;
  const restored = await deps.restoreFollowerWithOwner?.(ctx, leader);
  // A suspension came while the restore was under way, before there was a registration for it to stop.
  if (calls.endsInStop) return deps.stopFollowerRegistration?.();
  if (!machine.isCurrent(call, ctx)) return;
  if (!restored) {
    const message = "Telegram follower auto-connect did not restore this session.";
    return machine.record("follower-auto-connect-unavailable", message);
  }
  machine.announce(ctx);
  deps.recordRuntimeEvent?.("bus", "Telegram follower auto-connect completed", {
    phase: "follower-auto-connect",
  });
}

/** Giving up the lease because Telegram keeps reporting another poller. */
import type { TelegramLockContext } from "../types.js";
import type { PollingMachine } from "./machine.js";

export async function yieldToConflict(
  machine: PollingMachine,
  ctx: TelegramLockContext,
  count: number,
): Promise<void> {
  const { deps, term } = machine;
  if (!term || !(deps.isContextCurrent?.(ctx) ?? term.ctx === ctx)) return;
  machine.calls.addStop();

  const cleanupErrors: string[] = [];
  const noteFailure = (error: unknown) => void cleanupErrors.push(String(error));
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      return noteFailure(error);
    }
  };
  let ownership = "unverifiable";
  // Being async delays `stopPolling` until this function has given way to its caller, which is the very
  // polling loop that is to be stopped.
  const release = async () => {
    const isHeld = attempt(() => deps.lock.owns(term.leader));
    attempt(() => deps.lock.release());
    if (cleanupErrors.length === 0) ownership = isHeld ? "owned" : "lost";
    attempt(() => deps.onTransportAvailabilityChanged?.());
  };
  await machine.standDown(release, noteFailure);

  const reason =
    ownership === "lost"
      ? "local ownership lost; check for another Pi instance."
      : "competing getUpdates client or ownership mismatch.";
  deps.recordRuntimeEvent?.("polling", `Telegram transport stopped: ${reason}`, {
    phase: "persistent-conflict",
    count,
    ownership,
    ...(cleanupErrors.length > 0 && { cleanupErrors }),
  });
  deps.updateStatus(ctx);
}

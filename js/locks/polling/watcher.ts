/** A leader's two timers: one checks the lease, and the other renews it. */
import {
  TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE,
  TELEGRAM_OWNERSHIP_CHECK_MS,
  TELEGRAM_OWNERSHIP_REFRESH_MS,
} from "../constants.js";
import type { TelegramLockContext } from "../types.js";
import type { TelegramLockedPollingRuntimeDeps } from "./types.js";

/** The host's callbacks. A context is only handed back to them, so its full type does not matter here. */
export type Deps = TelegramLockedPollingRuntimeDeps<TelegramLockContext>;

/** Calls `onLoss` when the lease is gone, or too many checks in a row fail. Returns a function that ends the watch. */
export function watchLease(deps: Deps, leader: TelegramLockContext, onLoss: () => void): () => void {
  function every(intervalMs: number, phase: string, isHeld: () => boolean): ReturnType<typeof setInterval> {
    let failures = 0;
    const timer = setInterval(() => {
      try {
        if (isHeld()) return void (failures = 0);
      } catch (error) {
        deps.recordRuntimeEvent?.("lock", error, { phase });
        if (++failures <= TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE) return;
      }
      onLoss();
    }, intervalMs);
    timer.unref?.();
    return timer;
  }

  const refresh = () => deps.lock.refresh(leader);
  // `owns` is also false when the file cannot be read. `refresh` throws then, which tells the two apart.
  const check = () => deps.lock.owns(leader) || refresh();
  const timers = [
    every(deps.ownershipCheckMs ?? TELEGRAM_OWNERSHIP_CHECK_MS, "check", check),
    every(deps.ownershipRefreshMs ?? TELEGRAM_OWNERSHIP_REFRESH_MS, "refresh", refresh),
  ];
  return () => timers.forEach((timer) => clearInterval(timer));
}

/** Turns a lock runtime's options into the options and callbacks of the native lease. */
import type { LeaseCallbacks, LeaseOptions } from "../binding.js";
import { isProcessAlive } from "./entries.js";
import type { Host } from "./host.js";
import { RUNTIME_OPTION_TYPES } from "./known-options.js";
import type { TelegramLockRuntimeOptions } from "./types.js";

/**
 * Holds the last serial given to a runtime. It is global so that it outlives a reload, and so that
 * pi-telegram's own locks module counts from the same number.
 */
const shared = globalThis as { __piTelegramLockRuntimeGeneration__?: number };

function lastSerial(): number {
  const last = shared.__piTelegramLockRuntimeGeneration__;
  return last !== undefined && Number.isSafeInteger(last) ? last : 0;
}

function allocateSerial(): number {
  return (shared.__piTelegramLockRuntimeGeneration__ = Math.max(Date.now(), lastSerial() + 1));
}

export function leaseOptions(host: Host, options: TelegramLockRuntimeOptions): LeaseOptions {
  for (const [name, types] of Object.entries(RUNTIME_OPTION_TYPES)) {
    const value = options[name as keyof typeof RUNTIME_OPTION_TYPES] ?? undefined;
    // As in pi-telegram, a bad `statePath` is reported by the calls that use it, and not here.
    if (value === undefined || name === "statePath" || types.includes(typeof value)) continue;
    throw new TypeError(`The option ${name} must be of type ${types.replace(" ", " or ")}.`);
  }
  return {
    pid: options.pid ?? process.pid,
    isSimulated: (options.pid ?? options.isProcessAlive ?? undefined) !== undefined,
    instanceId: options.instanceId ?? undefined,
    busSocketPath: options.busSocketPath ?? undefined,
    busSecret: options.busSecret ?? undefined,
    serial: options.runtimeGeneration ?? allocateSerial(),
    writesHeartbeats: host.generation.heartbeats,
    staleHeartbeatMs: options.staleHeartbeatMs ?? undefined,
    legacyPath: options.legacyLocksPath || undefined,
  };
}

export function leaseCallbacks(host: Host, options: TelegramLockRuntimeOptions): LeaseCallbacks {
  const nowMs = options.getNowMs ?? Date.now;
  const isAlive =
    options.isProcessAlive ?? ((pid) => (host.isProcessAlive?.(pid) ?? true) && isProcessAlive(pid));
  return {
    nowMs: () => Number(nowMs()),
    monotonicMs: () => performance.now(),
    isAlive: (pid) => !!isAlive(pid),
    mintEpoch: () => options.mintLeaderEpoch?.() ?? null,
    mayHaveAllocated: (serial) => serial >= Math.floor(performance.timeOrigin) && serial <= lastSerial(),
  };
}

/** What this module knows about the host that it is bound to. */
import type { CreateError } from "../binding.js";
import { type ErrorClasses, errorBuilder, ownErrorClasses } from "../errors.js";
import { type Paths, pathsFrom, type TelegramPathsPort } from "../paths.js";
import { type Generation, GENERATIONS, type TelegramHostGeneration } from "./generations.js";
import type { TelegramStorage } from "./storage-types.js";

/** What stays the host's. Each port has a default. */
export interface TelegramLocksPorts extends Partial<ErrorClasses> {
  /** The host's `lib/paths.ts`. What it lacks is taken from pi-telegram 0.52's layout. */
  paths?: Partial<TelegramPathsPort>;
  /** The host's own test, from `lib/process-identity.ts`. A leader must pass both it and ours. */
  isProcessAlive?: (pid: number) => boolean;
  /** The host's stall reporter, from `lib/loop-lag.ts`. It is told of each wait for a guard and of each hold. */
  recordTelegramSyncBlock?: (label: string, ms: number) => void;
  /** The host's own locks module. It serves the kernel lease, and any call with an option that is unknown here. */
  original?: Partial<Record<keyof TelegramStorage, (...parameters: never[]) => unknown>>;
}

export interface Host extends TelegramLocksPorts {
  generation: Generation;
  /**
   * True if the caller named no generation, as when the package is imported directly and not through a shim.
   */
  isStandalone: boolean;
  resolvePath: Paths;
  createError: CreateError;
  StateError: ErrorClasses["TelegramRuntimeStateError"];
}

/** Without a generation, the rules are those of 0.52. */
export function describeHost(name: TelegramHostGeneration | undefined, ports: TelegramLocksPorts): Host {
  if (name !== undefined && !Object.hasOwn(GENERATIONS, name)) {
    throw new TypeError(`The generation must be one of ${Object.keys(GENERATIONS).join(", ")}.`);
  }
  const classes: ErrorClasses = {
    TelegramRuntimeStateError: ports.TelegramRuntimeStateError ?? ownErrorClasses.TelegramRuntimeStateError,
    TelegramFileTransactionGuardError:
      ports.TelegramFileTransactionGuardError ?? ownErrorClasses.TelegramFileTransactionGuardError,
  };
  const generation = GENERATIONS[name ?? "0.52"];
  return {
    ...ports,
    generation,
    isStandalone: name === undefined,
    resolvePath: pathsFrom(ports.paths),
    createError: errorBuilder(classes, generation.guards),
    StateError: classes.TelegramRuntimeStateError,
  };
}

/**
 * Refuses an `async` callback, which would run on without the guard after its first `await`. pi-telegram
 * allows one, so it is refused only when no generation is named.
 */
export function requireSynchronous(host: Host, callback: unknown): void {
  if (host.isStandalone && Object(callback)[Symbol.toStringTag] === "AsyncFunction") {
    throw new TypeError("The callback must not be async: the guard is released at its first await.");
  }
}

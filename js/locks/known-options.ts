/** The options that the addon knows. A call with any other goes to the host's own module. */
import type { Host } from "./host.js";
import type { TelegramStorage } from "./storage-types.js";
import type { TelegramLockRuntimeOptions } from "./types.js";

export const RUNTIME_OPTION_TYPES = {
  key: "string function",
  locksPath: "string",
  statePath: "string",
  statePublication: "object",
  stateTransaction: "function",
  assertStateAuthority: "function",
  legacyLocksPath: "string",
  pid: "number",
  isProcessAlive: "function",
  instanceId: "string",
  busSocketPath: "string",
  busSecret: "string",
  getNowMs: "function",
  mintLeaderEpoch: "function",
  runtimeGeneration: "number",
  staleHeartbeatMs: "number",
  createJournalPath: "function",
} satisfies Record<keyof TelegramLockRuntimeOptions, string>;

const GUARD_OPTIONS = ["attempts", "retryDelayMs", "publishRename", "recoveryRename", "recoverAbandoned"];
const WRITE_OPTIONS = [
  "isCurrent",
  "onPublicationBoundary",
  "publishRename",
  "stateTransaction",
  "expectedScope",
];

const KNOWN_OPTIONS = {
  createTelegramLockRuntime: Object.keys(RUNTIME_OPTION_TYPES),
  withTelegramFileTransaction: GUARD_OPTIONS,
  withTelegramRuntimeStateTransaction: GUARD_OPTIONS,
  mutateTelegramRuntimeStateSection: WRITE_OPTIONS,
};

/** The original's function of this name, if the caller has given it an option that is not known here. */
export function originalFor<Name extends keyof typeof KNOWN_OPTIONS>(
  host: Host,
  name: Name,
  options: object | undefined,
): TelegramStorage[Name] | undefined {
  for (const key in options) {
    const isUnknown =
      !KNOWN_OPTIONS[name].includes(key) && options[key as keyof typeof options] !== undefined;
    if (isUnknown) return host.original?.[name] as TelegramStorage[Name] | undefined;
  }
  return undefined;
}

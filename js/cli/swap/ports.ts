/** Where a host keeps each port. A shim and the judge both bind the addon from this one description. */
import type { HostModule } from "../installs/layout.js";
import type { Source } from "./source.js";

export interface Port {
  name: string;
  /** The specifier of its module. Without one, that is the original. */
  from?: string;
  /** Whether the port is the whole module, and not the export that has the port's name. */
  isModule?: true;
}

const THREADS_PORTS: Port[] = [
  { name: "paths", from: "./paths.ts", isModule: true },
  { name: "reconciler", from: "./thread-reconciler.ts", isModule: true },
  { name: "TelegramApiCommitUnknownError", from: "./telegram-api.ts" },
  { name: "leaderSessionHandoff", isModule: true },
];

/** Releases move these between modules, so each is taken from wherever the original takes it. */
function locksPorts({ exports, originOf }: Source): Port[] {
  const imported: Port[] = [
    { name: "paths", from: originOf("resolveTelegramOwnersPath"), isModule: true },
    ...["isProcessAlive", "recordTelegramSyncBlock"].map((name) => ({ name, from: originOf(name) })),
  ];
  const errors = ["TelegramRuntimeStateError", "TelegramFileTransactionGuardError"];
  return [
    { name: "original", isModule: true },
    ...imported.filter(({ from }) => from !== undefined),
    ...errors.filter((name) => exports.includes(name)).map((name) => ({ name })),
  ];
}

export function portsOf({ kind }: HostModule, source: Source): Port[] {
  return kind === "locks" ? locksPorts(source) : THREADS_PORTS;
}

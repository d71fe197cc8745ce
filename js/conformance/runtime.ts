/** How scenes make a lock runtime and call it, with every option that a generation knows. */
import { envelope } from "./publication.js";
import type { Stage, Untyped } from "./stage.js";

const IDENTITY_OPTIONS = ["pid", "instanceId", "runtimeGeneration", "busSocketPath", "busSecret"];
const LEASE_OPTIONS = [
  "key",
  "locksPath",
  "staleHeartbeatMs",
  "getNowMs",
  "isProcessAlive",
  "mintLeaderEpoch",
];

export function createRuntime(stage: Stage, given: object): Untyped {
  const known = [
    ...IDENTITY_OPTIONS,
    ...LEASE_OPTIONS,
    ...(stage.isSince("0.52")
      ? ["statePath", "statePublication", "legacyLocksPath", "createJournalPath"]
      : []),
    ...(stage.isSince("0.59.3") ? ["stateTransaction", "assertStateAuthority"] : []),
  ];
  const options = stage.options(Object.fromEntries(known.map((name) => [name, (given as Untyped)[name]])));
  let lock: unknown;
  stage.call("createTelegramLockRuntime", () => {
    lock = stage.locks.createTelegramLockRuntime(options, stage.surplus());
  });
  return lock;
}

export function callMethod(stage: Stage, lock: Untyped, method: string, ...input: unknown[]): Untyped {
  return stage.call(`the lock runtime's ${method}`, () => lock[method](...input, stage.surplus()));
}

export function acquireOptions(
  stage: Stage,
  { unresponsiveOwner, ...given }: Record<string, unknown> = {},
): unknown {
  const known = { force: undefined, election: undefined, expectedOwner: undefined };
  return stage.options({ ...known, ...given, ...(stage.isSince("0.54") && { unresponsiveOwner }) });
}

/** Stores a lease entry as another process would, in owners.json or in the version-2 state. */
export function plantEntry(stage: Stage, path: string, entry: object, profile = "default"): void {
  const isVersion2 = path.endsWith("state.json");
  stage.plant(
    path,
    isVersion2 ? envelope({ [profile]: { transport: entry } }) : JSON.stringify({ [profile]: entry }),
  );
}

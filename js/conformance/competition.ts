/** Calls of lock runtimes that compete for one lease. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { anyHooks, anyPublication, anyReducer, anyTransaction, DAMAGED_STATES } from "./publication.js";
import { acquireOptions, callMethod, createRuntime, plantEntry } from "./runtime.js";
import type { Stage, Untyped } from "./stage.js";

/** Above the PIDs of every system, so that none is that of this process. */
const PIDS = [5_000_001, 5_000_002, 5_000_003];
const CWDS = ["/a", "/a", "/a", "/b\ud800", ""];

/** The methods of every generation. One that is listed again is called more often. */
const WRITES = ["acquire", "refresh", "refresh", "refresh", "commitIfOwned", "commitIfOwned", "release"];
const QUERIES = ["owns", "getState", "getStatusLabel", "getOwnedLeaderEpoch"];

/** What the runtimes of a scene share, and what changes around them. */
interface World {
  isVersion2: boolean;
  path: string;
  profile: string | undefined;
  deadPid: number;
  /** It never goes back, because the addon does not wait for ever on a heartbeat from the future. */
  nowMs: number;
  /** Of a damaged state the addon checks its authority twice, and pi-telegram once. */
  isDamaged: boolean;
  authorityChecksLeft: number;
  epochs: number;
  /** The callback that throws during the running call. */
  failing: string | undefined;
  lastWinner?: Actor;
}

interface Actor {
  pid: number;
  lock: Untyped;
  lastSeen?: object;
  scopeCheck?: () => boolean;
  hasReleased?: boolean;
}

const legacyPath = (stage: Stage) => join(stage.folder, "tmp", "telegram", "owners.json");

function anyIdentity({ dice: { pick } }: Stage) {
  return {
    pid: pick(...PIDS),
    instanceId: pick("x", "y", "x", "y", "", undefined),
    runtimeGeneration: pick(1, 2, 3),
    busSocketPath: pick("/bus", "", undefined),
    busSecret: pick("secret", "secret", "", undefined),
  };
}

/** An entry as another process, or another release, may have written it. */
function anyEntry(stage: Stage, world: World): object {
  const { pick, oneIn } = stage.dice;
  const optional = Object.entries({
    ...anyIdentity(stage),
    cwd: pick(...CWDS),
    heartbeatMs: world.nowMs - pick(0, 500, 501),
    leaderEpoch: pick<unknown>(0, "1", 1),
    journalPath: stage.isSince("0.52") ? "/journal" : undefined,
    other: world.isVersion2 ? undefined : 1,
  }).filter(([name]) => name === "pid" || !oneIn(3));
  return Object.fromEntries(optional);
}

function createActor(stage: Stage, world: World): Actor {
  const { pick, oneIn } = stage.dice;
  const fallible = (name: string, answer: (...input: Untyped[]) => unknown) =>
    stage.callback(name, (...input) => {
      if (world.failing === name) throw `${name} failed`;
      return answer(...input);
    });
  // Once its authority has ended, the addon gives its answer without asking for facts.
  const fact =
    (name: string, answer: (...input: Untyped[]) => unknown) =>
    (...input: unknown[]) =>
      (stage.isThorough && world.authorityChecksLeft === Infinity ? fallible(name, answer) : answer)(
        ...input,
      );
  const nextEpoch = () => (++world.epochs % 2 ? world.epochs : String(world.epochs));
  const journalPath = pick("/own-journal", undefined);
  const identity = anyIdentity(stage);
  const lock = createRuntime(stage, {
    ...identity,
    [world.isVersion2 ? "statePath" : "locksPath"]: world.path,
    key: () => world.profile,
    staleHeartbeatMs: pick(500, 500, 0, undefined),
    getNowMs: fact("getNowMs", () => world.nowMs),
    isProcessAlive: fact("isProcessAlive", (pid) => pid !== world.deadPid),
    mintLeaderEpoch: fallible("mintLeaderEpoch", () => (stage.noteGuard(), nextEpoch())),
    createJournalPath: fallible("createJournalPath", () => journalPath),
    legacyLocksPath: oneIn(2) ? legacyPath(stage) : undefined,
    statePublication: world.isVersion2 && oneIn(3) ? anyHooks(stage) : undefined,
    stateTransaction: stage.isSince("0.59.3") ? anyTransaction(stage) : undefined,
    assertStateAuthority: (path: string) => {
      if (path !== world.path || world.authorityChecksLeft-- <= 0) throw "the authority ended";
    },
  });
  return { pid: identity.pid, lock };
}

function storedEntry({ path, isVersion2, profile = "default" }: World): Untyped {
  try {
    const stored = JSON.parse(readFileSync(path, "utf8"));
    return isVersion2 ? stored.profiles[profile].transport : stored[profile];
  } catch {
    return undefined;
  }
}

function changeWorld(stage: Stage, world: World): void {
  const { pick } = stage.dice;
  const key = world.profile ?? "default";
  const replaceEntry = () => {
    world.isDamaged = false;
    plantEntry(stage, world.path, anyEntry(stage, world), key);
  };
  const plantLegacyEntry = () => {
    const text = JSON.stringify({ [key]: anyEntry(stage, world) });
    stage.plant(legacyPath(stage), existsSync(legacyPath(stage)) ? undefined : pick(text, text, text, "{"));
  };
  const damage = () => {
    world.isDamaged = true;
    stage.plant(world.path, world.isVersion2 ? pick(...DAMAGED_STATES) : pick("{", "[]", '{"default":7}'));
  };
  pick(
    replaceEntry,
    replaceEntry,
    stage.isSince("0.52") ? plantLegacyEntry : replaceEntry,
    pick(damage, replaceEntry),
    () => (world.profile = pick(undefined, undefined, "work", "7")),
    () => (world.deadPid = pick(...PIDS)),
    () => (world.nowMs += pick(1, 500, 501)),
    () => (world.nowMs += 501),
  )();
}

function act(stage: Stage, world: World, actor: Actor): void {
  const { pick, oneIn } = stage.dice;
  const stored = storedEntry(world);
  const wantsLease = actor !== world.lastWinner && oneIn(2);
  const method = wantsLease
    ? "acquire"
    : pick(
        ...WRITES,
        ...QUERIES,
        ...(stage.isSince("0.52") ? ["getJournalPath", "publishStateSectionIfOwned"] : []),
        ...(world.isVersion2 ? ["publishStateSectionIfOwned", "publishStateSectionIfOwned"] : []),
        ...(stage.isSince("0.59") ? ["getStorageScope", "captureFollowerRegistrationScope"] : []),
      );
  // The addon owns nothing after a release. pi-telegram took up that rule at some point before 0.52.
  const dependsOnRelease = stored?.pid === actor.pid || ["commitIfOwned", "refresh"].includes(method);
  if (actor.hasReleased && dependsOnRelease && !stage.isSince("0.52")) return;

  const someone = () => pick(stored, stored, stored, actor.lastSeen, undefined);
  const context = () => (oneIn(3) ? undefined : { cwd: pick(...CWDS) });
  const commitFails = oneIn(5);
  const inputs: Record<string, () => unknown[]> = {
    acquire: () => [
      { cwd: pick(...CWDS) },
      acquireOptions(stage, {
        force: pick(true, false, undefined),
        election: pick(true, false, undefined, undefined),
        expectedOwner: someone(),
        unresponsiveOwner: oneIn(3) ? someone() : undefined,
      }),
    ],
    refresh: () => [context()],
    owns: () => [context()],
    commitIfOwned: () => [
      stage.callback("commit", () => {
        stage.noteGuard();
        if (commitFails) throw "commit failed";
        callMethod(stage, actor.lock, "owns", undefined);
      }),
    ],
    publishStateSectionIfOwned: () => [
      oneIn(12) ? "admission" : pick("workspace", "runtime"),
      anyReducer(stage),
      stage.options({
        ...anyPublication(stage),
        expectedScope: oneIn(3)
          ? { path: world.path, profile: pick("default", "default", "work") }
          : undefined,
      }),
    ],
    captureFollowerRegistrationScope: () => [someone() ?? anyEntry(stage, world)],
  };
  const facts = stage.isThorough ? ["getNowMs", "isProcessAlive"] : [];
  world.failing = oneIn(6) ? pick("mintLeaderEpoch", "createJournalPath", ...facts) : undefined;
  world.authorityChecksLeft =
    stage.isSince("0.59.3") && oneIn(20) ? pick(0, world.isDamaged ? 0 : 1) : Infinity;
  const answer = callMethod(stage, actor.lock, method, ...(inputs[method]?.() ?? []));

  if (answer?.ok) world.lastWinner = actor;
  if (method === "release" && oneIn(2)) world.lastWinner = undefined;
  actor.lastSeen = structuredClone(answer?.lock) ?? actor.lastSeen;
  actor.hasReleased = method === "release" || (actor.hasReleased && !answer?.ok);
  if (method === "captureFollowerRegistrationScope") actor.scopeCheck = answer;
  if (actor.scopeCheck && oneIn(2)) stage.call("a follower's registration scope", actor.scopeCheck);
}

export function competition(stage: Stage): void {
  const { pick, oneIn } = stage.dice;
  const isVersion2 = stage.isSince("0.52") && !oneIn(4);
  const world: World = {
    isVersion2,
    path: stage.path(isVersion2 ? "state.json" : "owners.json"),
    profile: undefined,
    deadPid: 0,
    nowMs: 1000,
    isDamaged: false,
    authorityChecksLeft: Infinity,
    epochs: 0,
    failing: undefined,
  };
  const actors = [0, 1, 2].map(() => createActor(stage, world));
  for (let round = 0; round < 40; round++) {
    if (oneIn(6)) changeWorld(stage, world);
    // A leader has the most to do, so it acts more often than the others.
    else act(stage, world, (oneIn(2) && world.lastWinner) || pick(...actors));
  }
}

/** Fixed calls of a lock runtime, for the rules that random ones would seldom meet. */
import { DAMAGED_STATES } from "./publication.js";
import { acquireOptions, callMethod, createRuntime, plantEntry } from "./runtime.js";
import { DEAD_PID, type Stage, type Untyped } from "./stage.js";

/** A runtime on the file that its generation keeps the lease in, and that file's path. */
function runtimeOn(stage: Stage, options: object): [lock: Untyped, path: string] {
  const [option, path] = stage.isSince("0.52")
    ? ["statePath", stage.path("state.json")]
    : ["locksPath", stage.path("owners.json")];
  return [createRuntime(stage, { [option]: path, ...options }), path];
}

/** A whole term with the default clock, PID and liveness test, and then each kind of damage. */
export function oneTerm(stage: Stage): void {
  const [lock, path] = runtimeOn(stage, { instanceId: "x", busSecret: "secret", busSocketPath: "/bus" });
  stage.noteMethods("createTelegramLockRuntime", lock ?? {});
  const context = () => stage.options({ cwd: "/a" });
  for (const pid of [process.ppid, DEAD_PID]) {
    plantEntry(stage, path, { pid, cwd: "/b", heartbeatMs: Date.now() });
    callMethod(stage, lock, "acquire", context(), acquireOptions(stage));
  }
  callMethod(stage, lock, "commitIfOwned", () => stage.noteGuard());
  callMethod(stage, lock, "owns", context());
  callMethod(stage, lock, "release");
  if (!stage.isSince("0.52")) return;
  createRuntime(stage, { statePath: path, locksPath: path });
  for (const damaged of DAMAGED_STATES) {
    stage.plant(path, damaged);
    callMethod(stage, lock, "getState");
    callMethod(stage, lock, "acquire", context(), acquireOptions(stage));
  }
}

/** Where the lease goes when no path is given. The addon takes that from the host's paths. */
export function defaultPlace(stage: Stage): void {
  const agentFolder = process.env.PI_CODING_AGENT_DIR;
  process.env.PI_CODING_AGENT_DIR = stage.folder;
  try {
    const lock = createRuntime(stage, {});
    callMethod(stage, lock, "acquire", { cwd: "/a" }, acquireOptions(stage));
    callMethod(stage, lock, "release");
  } finally {
    if (agentFolder === undefined) delete process.env.PI_CODING_AGENT_DIR;
    else process.env.PI_CODING_AGENT_DIR = agentFolder;
  }
}

const IDENTITY = {
  pid: 5_000_001,
  instanceId: "x",
  runtimeGeneration: 2,
  busSocketPath: "/bus",
  busSecret: "secret",
};
const ENTRY = { ...IDENTITY, cwd: "/a", leaderEpoch: 1 };
const OTHER = {
  pid: 5_000_002,
  instanceId: "y",
  runtimeGeneration: 1,
  busSocketPath: "/other",
  busSecret: "other",
  cwd: "/b",
  leaderEpoch: "1",
};

/** Each comparison of two entries, with ones that are the same, differ in one member, or lack one. */
export function nearMisses(stage: Stage): void {
  const changes = Object.entries(OTHER).flatMap(([name, value]) =>
    name === "pid" ? [{ pid: value }] : [{ [name]: value }, { [name]: undefined }],
  );
  const facts = { getNowMs: () => 1000, mintLeaderEpoch: () => 1, isProcessAlive: () => true };
  for (const change of [{}, ...changes]) {
    const near = { ...ENTRY, ...change };
    const meeting = (entry: object, options: object) => {
      const [lock, path] = runtimeOn(stage, { ...facts, ...IDENTITY, ...options });
      plantEntry(stage, path, entry);
      return [lock, path] as const;
    };
    const acquire = (lock: Untyped, request?: Record<string, unknown>) =>
      callMethod(stage, lock, "acquire", { cwd: "/a" }, acquireOptions(stage, request));

    // A rival names the leader that it expects.
    const rival = { pid: 5_000_003 };
    acquire(meeting(ENTRY, rival)[0], { force: true, expectedOwner: near });
    acquire(meeting(ENTRY, { ...rival, isProcessAlive: () => false })[0], {
      election: true,
      expectedOwner: near,
    });
    if (stage.isSince("0.54")) acquire(meeting(ENTRY, rival)[0], { unresponsiveOwner: near });
    if (stage.isSince("0.59")) {
      const check = callMethod(stage, meeting(ENTRY, rival)[0], "captureFollowerRegistrationScope", near);
      stage.call("a follower's registration scope", check);
    }

    // A runtime finds an entry that it may have written itself, or that it replaces after a reload.
    callMethod(stage, meeting(near, {})[0], "refresh", { cwd: "/a" });
    for (const instanceId of ["z", undefined])
      acquire(meeting(near, { instanceId })[0], { force: true, expectedOwner: near });

    // The entry changes under its leader.
    const [leader, path] = meeting(ENTRY, {});
    callMethod(stage, leader, "owns", undefined);
    plantEntry(stage, path, near);
    callMethod(stage, leader, "getOwnedLeaderEpoch");
    callMethod(stage, leader, "release");
  }
}

/** What a leader and a follower may still do once their scope has changed, from 0.52 on. */
export function changesOfScope(stage: Stage): void {
  let profile = "default";
  const [lock, path] = runtimeOn(stage, {
    ...IDENTITY,
    key: () => profile,
    legacyLocksPath: stage.path("legacy.json"),
  });
  const acquire = () => callMethod(stage, lock, "acquire", { cwd: "/a" }, acquireOptions(stage));
  stage.plant(stage.path("legacy.json"), '{"work":{"pid":0}}');
  acquire();
  stage.plant(stage.path("legacy.json"), undefined);
  const leader = acquire()?.lock;
  for (const change of [{}, { profile: "work" }, { path: stage.path("other.json") }]) {
    const options = { isCurrent: () => true, expectedScope: { path, profile, ...change } };
    callMethod(
      stage,
      lock,
      "publishStateSectionIfOwned",
      "runtime",
      () => ({ value: 1, result: 1 }),
      options,
    );
  }
  if (stage.isSince("0.59")) {
    const check = callMethod(stage, lock, "captureFollowerRegistrationScope", leader);
    for (profile of ["default", "work", "default"]) stage.call("a follower's registration scope", check);
  }
  callMethod(stage, lock, "release");
  plantEntry(stage, path, leader);
  for (const method of ["owns", "refresh"]) callMethod(stage, lock, method, undefined);
  callMethod(stage, lock, "getOwnedLeaderEpoch");
}

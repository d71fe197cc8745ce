import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.mjs";
import { LISTS } from "../../threads/support/files.mjs";
import { isDamagedCopy, isRefused, wouldLoseProfile } from "./threads/differences.mjs";
import { recoveryFile, threadFile } from "./threads/file-texts.mjs";
import { expectAlike, native, original, unlessNeedless } from "./threads/sides.mjs";
import * as any from "./threads/values.mjs";

const pick = fc.constantFrom;
const key = any.mostly(
  any.profileKey,
  pick("profile:work:cwd:/a", "profile:work:manual:x", "profile::cwd:/a"),
);
const owner = any.mostly(any.owner, any.ownerOf(pick("/a"), { telegramProfile: pick("work", "") }));

const PARAMETERS = {
  ...Object.fromEntries(
    [...LISTS, "getBotState", "load", "refresh", "persist"].map((method) => [method, []]),
  ),
  getFollowerRecoveryHintByTarget: [any.anyTarget],
  reserveThread: [any.reservation],
  upsertPendingProvision: [any.provision],
  recordPendingProvisionTargetRecovery: [any.provision, any.target],
  removePendingProvision: [any.id],
  upsertPendingCleanup: [any.cleanup],
  removePendingCleanup: [any.id],
  setBotState: [any.botState],
  setStatusSnapshot: [any.statusSnapshot],
  getByProfileKey: [key],
  getActiveByInstanceId: [any.instanceId],
  getIdentityByProfileKey: [key],
  forgetIdentityByProfileKey: [key],
  upsert: [any.recordOf(owner, any.profileKey)],
  markOfflineByInstanceId: [any.instanceId],
  markStaleByTarget: [any.anyTarget, any.maybe(any.syncStatus), any.maybe(any.name)],
  markActiveByTarget: [any.anyTarget],
  renameByTarget: [any.anyTarget, any.name],
  allocateSlot: [key, any.maybe(any.slot)],
  claimReusableTarget: [any.instanceId, any.maybe(any.name)],
};
const WEIGHTS = { upsert: 8, persist: 6, load: 2, upsertPendingProvision: 2, claimReusableTarget: 2 };

const step = (kind, weight, ...parameters) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(kind), ...parameters),
});
const calls = Object.entries(PARAMETERS).map(([method, parameters]) =>
  step("call", WEIGHTS[method] ?? 1, fc.constant(method), ...parameters),
);
const steps = (...more) => fc.array(fc.oneof(...calls, ...more), { maxLength: 40, size: "max" });

/** A store, and what can happen around it. */
function stage(threads, transcript, { isFenced }) {
  const world = { name: "state.json", nowMs: any.START_MS, standing: "owner" };
  const path = () => join(transcript.folder, "tmp", world.name);
  const fences = {
    canPersist: () => (transcript.note("canPersist"), world.standing !== "follower"),
    commitPersist: unlessNeedless(path, (commit) => {
      transcript.note("commitPersist");
      if (world.standing === "failing") throw new RangeError("The guard timed out.");
      return world.standing === "owner" && (commit(), true);
    }),
  };
  const getNowMs = () => (transcript.note("clock"), ++world.nowMs);
  const open = () => threads.createTelegramTopicTargetStore({ path, getNowMs, ...(isFenced && fences) });
  let store = open();

  async function call(method, ...parameters) {
    const usesFile = ["load", "refresh", "persist"].includes(method);
    if (usesFile && wouldLoseProfile(path())) return false;
    const succeeded = await transcript.outcome(method, () => store[method](...parameters));
    if (usesFile) transcript.files(isDamagedCopy);
    return succeeded;
  }
  function write(file, bytes) {
    fs.mkdirSync(join(transcript.folder, "tmp"), { recursive: true });
    fs.writeFileSync(file, bytes);
  }
  return {
    call,
    stand: (standing) => (world.standing = standing),
    wait: (ms) => (world.nowMs += ms),
    async restart() {
      if (wouldLoseProfile(path())) return;
      store = open();
      await call("load");
    },
    async recover(target) {
      for (const provision of store.listPendingProvisions().slice(0, 1))
        await call("recordPendingProvisionTargetRecovery", provision, target);
    },
    async switchProfile(name) {
      if (wouldLoseProfile(join(transcript.folder, "tmp", name)) || !(await call("refresh"))) return;
      world.name = name;
      await call("refresh");
    },
    async replaceFile(bytes) {
      if (await isRefused(native, bytes, join(transcript.folder, "trial.json"))) return;
      write(path(), bytes);
      await call("refresh");
    },
    deleteFile: () => (fs.rmSync(path(), { force: true }), call("refresh")),
    replaceRecoveryFile: (bytes) => write(`${path()}.provision-recovery.json`, bytes),
  };
}

async function play(threads, transcript, [options, ...sequences]) {
  const actions = stage(threads, transcript, options);
  await actions.call("load");
  for (const [kind, ...parameters] of sequences.flat()) await actions[kind](...parameters);
  for (const method of [...LISTS, "getBotState", "persist"]) await actions.call(method);
}

const options = fc.record({ isFenced: fc.boolean() });

test("the sequences draw on every method of the store", () => {
  const methodsOf = (threads) =>
    Object.keys(threads.createTelegramTopicTargetStore({ path: join(scratchFolder(), "state.json") })).sort();
  expect(methodsOf(original)).toEqual(Object.keys(PARAMETERS).sort());
  expect(methodsOf(native)).toEqual([...Object.keys(PARAMETERS), "removeReservationByTarget"].sort());
});

test("random calls give the same answers, clock calls and files", () =>
  expectAlike(
    fc.tuple(
      options,
      steps(
        step("stand", 2, pick("owner", "owner", "follower", "deposed", "failing")),
        step("wait", 1, pick(15, 1e6)),
        step("restart", 1),
        step("recover", 1, any.target),
        step("switchProfile", 1, pick("state.json", "state.work.json")),
        step("deleteFile", 1),
      ),
    ),
    {
      runs: 400,
      covers: [
        /^claimReusableTarget returns at once \[ \{/,
        /^markStaleByTarget returns at once \[ true/,
        /^recordPendingProvisionTargetRecovery returns later \[ true/,
        /^persist throws.*lost exact transport ownership/,
        /^persist throws.*RangeError/,
        /^file.*telegramProfile/,
      ],
    },
    play,
  ));

test("odd, early and damaged files are read alike, and then written alike", () =>
  expectAlike(
    fc.tuple(
      options,
      fc.tuple(
        step("replaceRecoveryFile", 1, recoveryFile).arbitrary,
        step("replaceFile", 1, threadFile).arbitrary,
        ...LISTS.map((method) => fc.constant(["call", method])),
        step("call", 1, fc.constant("getFollowerRecoveryHintByTarget"), any.anyTarget).arbitrary,
      ),
      steps(step("replaceFile", 2, threadFile), step("recover", 2, any.target), step("restart", 1)).map(
        (all) => all.slice(0, 8),
      ),
    ),
    {
      runs: 600,
      covers: [
        /^refresh throws later \[ \[ 'SyntaxError'/,
        /^list returns.*lastSyncProbeAtMs/,
        /^getFollowerRecoveryHintByTarget returns at once \[ \{ slot/,
      ],
    },
    play,
  ));

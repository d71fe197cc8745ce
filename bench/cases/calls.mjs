// Single calls that touch a file, at the usual size and at ten times that.
import {
  CONTEXT,
  CURRENT,
  ownersSetting,
  stateSetting,
  statusSnapshot,
  storeSetting,
  threadRecord,
  WITH_THREADS,
} from "../fixtures.mjs";

/** @typedef {import("../fixtures.mjs").Case} Case */
/** @typedef {import("../hosts.mjs").Api} Api */

/**
 * @template Setting
 * @param {RegExp} release
 * @param {string} size
 * @param {(api: Api) => Setting | Promise<Setting>} setUp
 * @returns {(name: string, call: (setting: Setting, api: Api) => unknown, target?: number) => Case}
 */
const on = (release, size, setUp) => (name, call, target) => ({
  name: `${name}, ${size}`,
  release,
  target,
  async prepare(api) {
    const setting = await setUp(api);
    return { steps: [() => call(setting, api)] };
  },
});

/** @param {number} profiles */
const onOwners = (profiles) =>
  on(WITH_THREADS, profiles > 1 ? `${profiles} profiles` : "owners.json", (api) =>
    ownersSetting(api, profiles),
  );
/** @param {number} size */
const onState = (size, release = CURRENT) => on(release, `${size} KB`, (api) => stateSetting(api, size));

/** @type {Case[]} */
export const calls = [
  onState(14)("A write of the admission section", ({ writeAdmission }) => writeAdmission(), 2),
  onOwners(1)("`owns`", ({ lock }) => lock.owns(CONTEXT), 3),
  on(CURRENT, "14 KB, no injected options", (api) => stateSetting(api, 14, { isInjected: false }))(
    "`owns`",
    ({ lock }) => lock.owns(CONTEXT),
    20,
  ),
];

const NO_SLOWER = 1;
/** A change to users' data waits for the disk, which the TypeScript never does. Those rows have no target. */
const FLUSHED = undefined;

/** @param {number} profiles */
function ownersCalls(profiles) {
  const row = onOwners(profiles);
  return [
    row("`refresh`", ({ lock }) => lock.refresh(CONTEXT), NO_SLOWER),
    row("`getState`", ({ lock }) => lock.getState(), NO_SLOWER),
    row("A follower's `getState`", ({ follower }) => follower.getState(), NO_SLOWER),
    row("`commitIfOwned`", ({ lock }) => lock.commitIfOwned(() => {}), NO_SLOWER),
    row("`release` and `acquire`", ({ lock }) => [lock.release(), lock.acquire(CONTEXT)], NO_SLOWER),
    row("`readLocks`", ({ locksPath }, api) => api.readLocks(locksPath), NO_SLOWER),
    row(
      "`writeLocks`",
      ({ locksPath }, api) => api.writeLocks(locksPath, api.readLocks(locksPath)),
      NO_SLOWER,
    ),
    // Creating a runtime is work in memory, which has no target.
    row("A new runtime and its `getState`", ({ locksPath }, api) =>
      api.createTelegramLockRuntime({ locksPath }).getState(),
    ),
  ];
}

/** @param {number} size */
function stateCalls(size) {
  const row = onState(size);
  const usualTarget = size === 14 ? 2 : NO_SLOWER;
  return [
    onState(size, /^0\.5[23]\./)(
      "`refresh` with a heartbeat",
      ({ lock }) => lock.refresh(CONTEXT),
      usualTarget,
    ),
    row("`refresh` without one", ({ lock }) => lock.refresh(CONTEXT), usualTarget),
    row("A write of the runtime section", ({ publishStatus }) => publishStatus(), usualTarget),
    row("`release` and `acquire`", ({ lock }) => [lock.release(), lock.acquire(CONTEXT)], NO_SLOWER),
    row(
      "`readTelegramRuntimeState`",
      ({ statePath }, api) => api.readTelegramRuntimeState(statePath),
      NO_SLOWER,
    ),
    row(
      "A reset that finds no damage",
      ({ statePath }, api) =>
        api.resetDamagedTelegramRuntimeState(statePath, (_, { workspace }) => void workspace),
      NO_SLOWER,
    ),
    row(
      "A write of the Workspace (flushed)",
      ({ publish }) =>
        publish("workspace", (/** @type {object} */ current) => ({ ...current, revision: Math.random() })),
      FLUSHED,
    ),
  ];
}

/** @param {number} threads */
function storeCalls(threads) {
  const row = on(WITH_THREADS, `${threads} threads`, (api) => storeSetting(api, threads));
  let revision = 0;
  return [
    row("`load` of an unchanged file", ({ store }) => store.load(), NO_SLOWER),
    row(
      "`persist` of a new status",
      ({ store }) => (store.setStatusSnapshot(statusSnapshot(++revision)), store.persist()),
      NO_SLOWER,
    ),
    row(
      "A new store's `load`",
      ({ path }, api) => api.createTelegramTopicTargetStore({ path }).load(),
      NO_SLOWER,
    ),
    row(
      "`upsert` and `persist` (flushed)",
      ({ store }) => (store.upsert({ ...threadRecord(2), threadName: `C${++revision}` }), store.persist()),
      FLUSHED,
    ),
  ];
}

/** @type {Case[]} */
export const otherCalls = [
  ...[1, 10].flatMap(ownersCalls),
  ...[14, 140].flatMap(stateCalls),
  ...[3, 26, 260].flatMap(storeCalls),
];

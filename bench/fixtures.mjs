// Files and objects in the shapes that a real host makes, and the form of a benchmark case.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { newAgent } from "./hosts.mjs";

/** @typedef {import("./hosts.mjs").Api} Api */
/** @typedef {import("../index.js").TelegramTopicTargetRecord} ThreadRecord */
/** @typedef {() => unknown} Step One call, or one `await`. */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {RegExp} release The first host whose version matches is used.
 * @property {number} [target] At least so many times faster.
 * @property {keyof typeof import("./conditions.mjs").CONDITIONS} [condition]
 * @property {number} [peers] Processes of the same side that write the same state meanwhile.
 * @property {number} [gapMs] A pause after each step, which is not counted.
 * @property {(api: Api) => Promise<Work> | Work} prepare
 */

/** @typedef {{ steps: Step[], agent?: string }} Work */

export const WITH_THREADS = /^0\.(2[89]|3[0-6])\./;
export const CURRENT = /^0\.59\.[3-9]/;
export const CONTEXT = { cwd: "/home/user/projects/app" };

/** @type {(index: number, name?: string) => ThreadRecord} */
export function threadRecord(index, name = "hread") {
  const slot = String.fromCharCode(65 + (index % 26));
  const instanceId = `${4000 + index}:1700000000000`;
  return {
    profileKey: `manual:${instanceId}`,
    owner: { kind: "manual-follower", instanceId },
    target: { chatId: 123456789, threadId: 1000 + index },
    status: "active",
    createdAtMs: 1700000000000,
    updatedAtMs: 1700000050000,
    threadName: `${slot}${name}`,
    instanceId,
    slot,
    syncStatus: "open",
    lastSyncObservedAtMs: 1700000050000,
    lastReconcileAction: "mark-active",
  };
}

/** @type {(count: number, name?: string) => ThreadRecord[]} */
export const threadRecords = (count, name) =>
  Array.from({ length: count }, (_, index) => threadRecord(index, name));

/** About 5 KB of status. @param {number} revision */
export function statusSnapshot(revision) {
  /** @param {number} index */
  const event = (index) => ({
    at: 1700000000000 + index,
    category: "bus",
    message: "Telegram bus follower registered with the leader",
    details: { phase: "follower-register", durationMs: index },
  });
  return {
    runtime: { busRole: "leader", instanceSlot: "A", pollingActive: true, revision },
    liveRoster: { busFollowers: [{ instanceId: "4001:1", target: { chatId: 123456789, threadId: 1001 } }] },
    diagnostics: { recentEvents: Array.from({ length: 20 }, (_, index) => event(index)) },
  };
}

/**
 * A runtime that holds the lease. Its clock moves at every call, so that each heartbeat is written.
 * @param {Api} api
 * @param {import("../index.js").TelegramLockRuntimeOptions} storage
 */
export function leader(api, storage) {
  let nowMs = Date.now();
  const lock = api.createTelegramLockRuntime({
    key: api.createTelegramLockKeyResolver({ getActiveProfileName: () => undefined }),
    instanceId: `${process.pid}:1700000000000`,
    busSecret: "0123456789abcdef0123456789abcdef0123456789abcdef",
    staleHeartbeatMs: 8000,
    getNowMs: () => nowMs++,
    ...storage,
  });
  if (!lock.acquire(CONTEXT).ok) throw new Error("The benchmark could not take the lease.");
  return lock;
}

/** A leader on owners.json and a runtime that does not lead, in a host's layout. @param {Api} api */
export function ownersSetting(api, profiles = 1) {
  const { folder } = newAgent(api);
  const locksPath = join(folder, "owners.json");
  for (let other = 1; other < profiles; other++) leader(api, { locksPath, key: `профиль-${other}` });
  const [lock, follower] = [leader(api, { locksPath }), api.createTelegramLockRuntime({ locksPath })];
  return { folder, locksPath, lock, follower };
}

/** The same, with a saved and loaded thread store that is fenced by the lease. @type {(api: Api, threads: number, name?: string) => Promise<ReturnType<typeof ownersSetting> & { path: string, store: import("../index.js").TelegramTopicTargetStore }>} */
export async function storeSetting(api, threads, name) {
  const setting = ownersSetting(api);
  const path = join(setting.folder, "state.json");
  const store = api.createTelegramTopicTargetStore({
    path,
    canPersist: setting.lock.owns,
    commitPersist: setting.lock.commitIfOwned,
  });
  for (const record of threadRecords(threads, name)) store.upsert(record);
  store.setStatusSnapshot(statusSnapshot(0));
  await store.persist();
  await store.load();
  return { ...setting, path, store };
}

/** The text of a version-2 state of about this size. @type {(kilobytes: number, name?: string) => string} */
function stateText(kilobytes, name) {
  for (let threads = 0; ; threads += 1 + (threads >> 4)) {
    const sections = {
      workspace: { revision: 0, threads: threadRecords(threads, name) },
      runtime: statusSnapshot(0),
    };
    const text = `${JSON.stringify({ version: 2, profiles: { default: sections } }, null, 2)}\n`;
    if (text.length >= (kilobytes - 1) * 1000) return text;
  }
}

/** What the extension passes with each call on the state, where the release has it. @type {(api: Api, agent: string) => Pick<import("../index.js").TelegramLockRuntimeOptions, "stateTransaction" | "assertStateAuthority">} */
export function injected(api, agent) {
  const access = api.createTelegramRuntimeStateAccess?.(agent);
  return access ? { stateTransaction: access.transact, assertStateAuthority: access.assertAuthority } : {};
}

/**
 * Returns a function that takes or gives back a permit in the admission section, as each Bot API call does.
 * @type {(api: Api, agent: string) => Step}
 */
export function admissionWriter(api, agent) {
  const path = join(agent, "tmp", "pi-telegram", "state.json");
  const options = { isCurrent: () => true, stateTransaction: injected(api, agent).stateTransaction };
  /** @param {unknown} current */
  const toggle = (current = { leases: [] }) => {
    const { leases } = /** @type {{ leases: { processId: number }[] }} */ (current);
    const others = leases.filter(({ processId }) => processId !== process.pid);
    const permit = {
      id: crypto.randomUUID(),
      processId: process.pid,
      operation: "sendMessage",
      target: threadRecord(0).target,
      at: Date.now(),
    };
    return {
      value: { version: 1, leases: others.length < leases.length ? others : [...others, permit] },
      result: undefined,
    };
  };
  return () => api.mutateTelegramRuntimeStateSection(path, "default", "admission", toggle, options);
}

/** A leader on a version-2 state, wired as the extension wires it. @param {Api} api @param {number} kilobytes @param {{ name?: string, isInjected?: boolean }} [variation] */
export function stateSetting(api, kilobytes, { name, isInjected = true } = {}) {
  const { agent, folder } = newAgent(api);
  const statePath = join(folder, "state.json");
  writeFileSync(statePath, stateText(kilobytes, name), { mode: 0o600 });
  const createJournalPath = () => join(folder, "sessions", "one", "inbox.json");
  const lock = leader(api, { statePath, createJournalPath, ...(isInjected && injected(api, agent)) });
  const session = { get: () => CONTEXT, getGeneration: () => 1, isCurrent: () => true };
  const isCurrent = api.createTelegramOwnedStateAuthorityCapture(lock, session)() ?? (() => false);
  /** @type {(section: "runtime" | "workspace", next: (current: never) => unknown) => void} */
  const publish = (section, next) => {
    const reduce = (/** @type {unknown} */ current) => ({
      value: next(/** @type {never} */ (current)),
      result: undefined,
    });
    if (!lock.publishStateSectionIfOwned?.(section, reduce, { isCurrent }).committed)
      throw new Error("The benchmark lost the lease.");
  };
  let revision = 0;
  const publishStatus = () => publish("runtime", () => statusSnapshot(++revision));
  return {
    agent,
    folder,
    statePath,
    lock,
    publish,
    publishStatus,
    writeAdmission: admissionWriter(api, agent),
  };
}

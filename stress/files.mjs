// The four files that the package writes, behind one interface, so that a fault is tried on each.
import { createRequire } from "node:module";
import { join } from "node:path";

/**
 * Thousands of processes load this, and `import` would scan the whole bundle for its exports in each.
 * @type {typeof import("pi-telegram-native")}
 */
export const native = createRequire(import.meta.url)("pi-telegram-native");
const { createTelegramLockRuntime, createTelegramTopicTargetStore, mutateTelegramRuntimeStateSection } =
  native;

/**
 * @typedef {object} FileKind
 * @property {string} name
 * @property {(folder: string) => string} path
 * @property {(folder: string) => string} base What its guard and its temporary files are named after.
 * @property {(json: string) => string} around A valid file with this JSON where nothing checks its shape.
 * @property {number} depth How many levels `around` adds.
 * @property {(folder: string, text: string) => Promise<unknown>} write Stores `text` as a new process would.
 */

/** @type {(name: string) => Pick<FileKind, "name" | "path" | "base">} */
const named = (name) => ({
  name,
  path: (folder) => join(folder, name),
  base: (folder) => join(folder, name),
});

/** Each write of owners.json is a takeover from the one before. */
let lastPid = process.pid;

const target = { chatId: 1, threadId: 2 };

/** @type {FileKind} */
export const owners = {
  ...named("owners.json"),
  around: (json) => `{"other":${json}}`,
  depth: 1,
  async write(folder, cwd) {
    const options = { locksPath: this.path(folder), pid: ++lastPid, isProcessAlive: () => false };
    return createTelegramLockRuntime(options).acquire({ cwd });
  },
};

/** @type {FileKind} */
export const state = {
  ...named("state.json"),
  base: (folder) => join(folder, "runtime", "state.json"),
  around: (json) => `{"version":2,"profiles":{"other":{"workspace":${json}}}}`,
  depth: 3,
  async write(folder, value) {
    const [reduce, always] = [() => ({ value, result: true }), { isCurrent: () => true }];
    return mutateTelegramRuntimeStateSection(this.path(folder), "default", "workspace", reduce, always);
  },
};

/** @type {FileKind} */
export const threads = {
  ...named("threads.json"),
  around: (json) => `{"version":1,"threads":[],"other":${json}}`,
  depth: 1,
  async write(folder, instanceId) {
    const store = createTelegramTopicTargetStore({ path: this.path(folder) });
    await store.load();
    const times = { createdAtMs: 1, updatedAtMs: 1 };
    store.upsert({ profileKey: "cwd:/srv/app", target, status: "active", instanceId, ...times });
    return store.persist();
  },
};

/** @type {FileKind} */
export const recovery = {
  ...named("threads.json.provision-recovery.json"),
  around: (json) => `{"other":${json}}`,
  depth: 1,
  async write(folder, instanceId) {
    const store = createTelegramTopicTargetStore({ path: threads.path(folder) });
    return store.recordPendingProvisionTargetRecovery(
      { id: "attempt", owner: "leader", instanceId, startedAtMs: 1 },
      target,
    );
  },
};

export const files = [owners, state, threads, recovery];

/** The thread file is left out: only its commit is guarded, under another name. */
export const guardedFiles = [owners, state, recovery];

/** @type {(file: FileKind, folder: string) => string} */
export const guardOf = (file, folder) => `${file.base(folder)}.transaction`;

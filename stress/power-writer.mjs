// A process that writes a thread file and a version-2 state until the power is cut. See power.mjs.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { native } from "./files.mjs";

/** @type {{ agent: string, role: "addon" | "peer", steps: string }} */
const { agent, role, steps } = JSON.parse(process.argv[2] ?? "");
const threadsPath = join(agent, "tmp/telegram/state.json");
const statePath = join(agent, "tmp/pi-telegram/state.json");
const threadsGuard = join(agent, "tmp/telegram/owners.json.transaction");
const stateGuard = join(agent, "tmp/pi-telegram/runtime/state.json.transaction");

/** Several blocks, so that a file can be torn. */
const FILLER = "x".repeat(14_000);

/** @param {object} message */
const say = (message) => fs.writeSync(1, `${JSON.stringify(message)}\n`);

/** @param {number[]} descriptors */
function commitAndCut(descriptors) {
  for (const descriptor of descriptors) fs.fdatasyncSync(descriptor);
  process.kill(0, "SIGKILL");
}

let afterRename = () => {};
let beat = Date.now();
const store = native.createTelegramTopicTargetStore({
  path: threadsPath,
  commitPersist: (commit) =>
    native.withTelegramFileTransaction(threadsGuard, () => (commit(), afterRename(), true)),
});

/** The data are counters that only grow: the topic of one thread, and a Workspace for each role. */
const topic = () => store.list()[0]?.target.threadId ?? 0;

/** @type {(profiles: any, profile: string) => number} */
const countIn = (profiles, profile) => profiles[profile]?.workspace?.count ?? 0;
const profiles = () => native.readTelegramRuntimeState(statePath).profiles;

/** @type {(section: "workspace" | "admission", next: (current: any) => object) => void} */
function mutate(section, next) {
  const peer = countIn(profiles(), "peer");
  const reduce = (/** @type {unknown} */ current) => ({ value: next(current), result: true });
  native.mutateTelegramRuntimeStateSection(statePath, "addon", section, reduce, {
    isCurrent: () => true,
    publishRename: (from, to) => (fs.renameSync(from, to), afterRename()),
  });
  // Once the addon has written on top of a peer's data, it answers for that too.
  say({ saved: { addon: countIn(profiles(), "addon"), peer } });
}

/**
 * As pi-telegram writes: a temporary file and a rename, with no flush and no copy. Only the guard is the addon's.
 * @type {(path: string, guard: string, edit: (root: any) => void) => void}
 */
function writeUnswapped(path, guard, edit) {
  native.withTelegramFileTransaction(guard, () => {
    const root = JSON.parse(fs.readFileSync(path, "utf8"));
    edit(root);
    const temporary = join(dirname(guard), `state.json.${process.pid}.${crypto.randomUUID()}.tmp`);
    fs.writeFileSync(temporary, `${JSON.stringify(root, null, 2)}\n`, { mode: 0o600 });
    fs.renameSync(temporary, path);
  });
}

/** @type {Record<string, () => unknown>} */
const actions = {
  async T() {
    const target = { chatId: 1, threadId: topic() + 1 };
    store.upsert({ profileKey: "cwd:/srv/app", target, status: "active", createdAtMs: 1, updatedAtMs: 1 });
    await store.persist();
    say({ saved: { topic: target.threadId } });
  },
  async t() {
    store.setStatusSnapshot({ runtime: { beat: ++beat, FILLER } });
    await store.persist();
  },
  S: () => mutate("workspace", (current) => ({ count: (current?.count ?? 0) + 1, FILLER })),
  s: () => mutate("admission", () => ({ beat: ++beat })),
  P: () =>
    writeUnswapped(statePath, stateGuard, (root) => {
      root.profiles.peer = { workspace: { count: countIn(root.profiles, "peer") + 1 } };
    }),
  p: () => writeUnswapped(statePath, stateGuard, (root) => (root.profiles.addon.runtime = { beat: ++beat })),
  q: () => writeUnswapped(threadsPath, threadsGuard, (root) => (root.runtime = { beat: ++beat })),
  ".": () => sleep(10),
  /** A journal commit, as any other program can cause one. */
  "!"() {
    const other = fs.openSync(join(agent, `other-${beat}`), "w");
    afterRename = () => commitAndCut([other]);
  },
  /** The same by way of the folders, which on btrfs takes their newest names to the disk. */
  "?"() {
    const folders = [threadsPath, statePath].map((path) => fs.openSync(dirname(path), "r"));
    afterRename = () => commitAndCut(folders);
  },
};

if (role === "addon") {
  await store.load();
  say({ found: { topic: topic(), addon: countIn(profiles(), "addon"), peer: countIn(profiles(), "peer") } });
  // The peer needs whole files, and no guard from before the cut.
  await actions.t?.();
  actions.s?.();
}
say({ ready: true });
if (role === "peer") await new Promise((resolve) => process.stdin.once("data", resolve));
for (const step of steps) await actions[step]?.();

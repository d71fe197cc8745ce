/**
 * Every way in which the addon's threads module differs from pi-telegram 0.36.10's, with what each side does.
 * The random scenarios never come to any of them, but for those that the first functions keep out.
 */
import fs from "node:fs";
import { join } from "node:path";
import {
  fileAt,
  fixture,
  follower,
  provision,
  reservation,
  target,
  threadIds,
} from "../../../threads/support/files.mjs";

export const isDamagedCopy = (name) => /\.damaged-\d+$/.test(name);

export const wouldLoseProfile = (path) =>
  fs.existsSync(path) && fs.readFileSync(path).includes("telegramProfile");

/** Whether the addon names a fault in this file, where pi-telegram skips what it cannot read. */
export async function isRefused(addon, bytes, path) {
  fs.writeFileSync(path, bytes);
  const error = await addon
    .createTelegramTopicTargetStore({ path })
    .load()
    .catch((thrown) => thrown);
  fs.rmSync(path);
  return !!error?.message.includes(path);
}

export const mayBeGivenUp = ({ target, startedAtMs, leaderEpoch }, { nowMs, epoch }) =>
  !target &&
  ((startedAtMs > 0 && nowMs - startedAtMs > 5e5) || (leaderEpoch ?? epoch) !== epoch || epoch === undefined);

export const keepsItsSign = (numberText) => !Object.is(Number(numberText), -0);

/** What a scenario works with. */
export function bench(threads, folder) {
  const path = join(folder, "state.json");
  const open = (options) => threads.createTelegramTopicTargetStore({ path, getNowMs: () => 1, ...options });
  const plant = (name) => fs.writeFileSync(path, fixture(name));
  async function loaded(name, options) {
    if (name) plant(name);
    const store = open(options);
    await store.load();
    return store;
  }
  const save = (store, threadId) => (store.upsert(follower(threadId)), store.persist());
  const provide = (store, request, more) =>
    threads.createTelegramTopicTargetProvisioner({
      store,
      topicChatId: 5005,
      callApi: async () => ({ message_thread_id: 9 }),
      ...more,
    })({ instanceId: "new", profileKey: "manual:new", ...request });
  const saved = (suffix = "") => fileAt(path + suffix).threadIds();
  return { threads, path, file: fileAt(path), open, plant, loaded, save, saved, provide };
}

const failure = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code ?? error.message.replace(/\S*state\.json/, "FILE"),
  );

/** Each is a scenario, then what pi-telegram gives, then what the addon gives. Here pi-telegram loses data or wedges. */
const MENDED = {
  "an owner keeps its profile when it is read": [
    async ({ loaded }) => (await loaded("named-profile.json")).list()[0].profileKey,
    "cwd:/srv/app",
    "profile:work:cwd:/srv/app",
  ],
  "provisioning adopts an owner that has lost its profile": [
    async ({ loaded, provide }) =>
      (await provide(await loaded("clean.json"), { profileKey: "profile:w:cwd:/srv/app" })).target,
    target(9),
    target(41),
  ],
  "an attempt that was cut off is given up after ten minutes": [
    async ({ loaded, provide }) => {
      const store = await loaded();
      store.upsertPendingProvision(provision("p"));
      return failure(provide(store, {}, { getNowMs: () => 600_002 }));
    },
    "Telegram topic provisioning remains in-flight for this instance.",
    "no error",
  ],
  "an attempt whose first persist fails is forgotten": [
    async ({ loaded, provide }) => {
      const store = await loaded();
      await failure(provide({ ...store, persist: () => Promise.reject(new Error("no space")) }));
      return failure(provide(store));
    },
    "Telegram topic provisioning remains in-flight for this instance.",
    "no error",
  ],
  "a change during a read is kept": [
    async ({ open, plant }) => {
      plant("clean.json");
      const store = open();
      await Promise.all([store.load(), store.upsert(follower(43))]);
      return threadIds(store.list());
    },
    [41, 42],
    [41, 42, 43],
  ],
  "a change after the call of refresh is kept": [
    async ({ loaded }) => {
      const store = await loaded("clean.json");
      await Promise.all([store.refresh(), store.upsert(follower(43))]);
      return threadIds(store.list());
    },
    [41, 42],
    [41, 42, 43],
  ],
  "a change before the first load joins the file": [
    async ({ open, plant, save, saved }) => (plant("clean.json"), await save(open(), 43), saved()),
    [43],
    [41, 42, 43],
  ],
  "two stores keep each other's changes": [
    async ({ loaded, save, saved }) => {
      const stores = [await loaded(), await loaded()];
      for (const [threadId, store] of stores.entries()) await save(store, threadId);
      return saved();
    },
    [1],
    [0, 1],
  ],
  "a refresh that finds no file does not stop later loads": [
    async ({ loaded, plant }) => {
      const store = await loaded();
      store.upsert(follower(43));
      await store.refresh();
      plant("clean.json");
      await store.load();
      return threadIds(store.list());
    },
    [],
    [41, 42],
  ],
  "a file gets only its own profile's threads": [
    async ({ path, loaded, saved }) => {
      let suffix = "";
      const store = await loaded("clean.json", { path: () => path + suffix });
      store.upsert(follower(43));
      suffix = ".work";
      await store.persist();
      return saved(".work");
    },
    [41, 42, 43],
    [],
  ],
  "a persist saves the profile that was active at the call": [
    async ({ path, loaded, save, saved }) => {
      let suffix = "";
      const saving = save(await loaded("clean.json", { path: () => path + suffix }), 43);
      suffix = ".work";
      await saving;
      return saved();
    },
    [41, 42],
    [41, 42, 43],
  ],
  "a topic is noted for the profile that its provision began in": [
    async ({ path, file, loaded, provide }) => {
      let suffix = "";
      const store = await loaded("clean.json", { path: () => path + suffix });
      const callApi = async () => ((suffix = ".work"), { message_thread_id: 9 });
      return [await failure(provide(store, {}, { callApi })), file.names()];
    },
    ["no error", ["state.json", "state.json.work"]],
    [
      "Telegram profile changed during topic provisioning.",
      ["state.json", "state.json.provision-recovery.json"],
    ],
  ],
  "a leader stops provisioning when the profile changes": [
    async ({ threads, path, loaded }) => {
      let suffix = "";
      const leading = threads.provisionOwnBusTopic({
        store: await loaded("clean.json", { path: () => path + suffix }),
        instanceId: "9:a",
        cwd: "/srv/app",
        getAllowedUserId: () => 5005,
        callApi: async () => ({ message_thread_id: 9 }),
        recordEvent: () => void (suffix = ".work"),
      });
      return failure(leading);
    },
    "no error",
    "Telegram profile changed during topic provisioning.",
  ],
  "a newer file is not replaced": [
    async ({ loaded, save, file }) => (
      await failure(save(await loaded("newer-version.json"), 43)),
      file.json().version
    ),
    1,
    3,
  ],
  "a value of the wrong type is an error": [
    async ({ open, plant, save, saved }) => (
      plant("version-as-text.json"),
      [await failure(save(open(), 43)), saved()]
    ),
    ["no error", [43]],
    ["JSON has the wrong shape (version: expected a number): FILE", [41]],
  ],
  "a member of a later release is kept": [
    async ({ loaded, save, file }) => (
      await save(await loaded("nested-unknown.json"), 43),
      file.json().threads[0].target
    ),
    target(41),
    { ...target(41), later: 2 },
  ],
  "damaged bytes are kept in a copy": [
    async ({ open, plant, save, file }) => (plant("truncated.json"), await save(open(), 43), file.names()),
    ["state.json"],
    ["state.json", "state.json.damaged-1"],
  ],
  "a byte order mark is passed over": [
    ({ loaded }) =>
      loaded("bom.json").then(
        (store) => threadIds(store.list()),
        (error) => error.name,
      ),
    "SyntaxError",
    [41, 42],
  ],
  "a link is written through": [
    async ({ path, open, save, file }) => (
      fs.symlinkSync("real.json", path),
      await save(open(), 43),
      file.names()
    ),
    ["state.json"],
    ["real.json", "state.json"],
  ],
  "a file that cannot be read is an error, and not replaced": [
    ({ path, open, save }) => (fs.symlinkSync("state.json", path), failure(save(open(), 43))),
    "no error",
    "ELOOP",
  ],
  "a file past the limits is refused": [
    ({ file, loaded }) => (
      file.write(`{"version":1,"runtime":${"[".repeat(2000)}${"]".repeat(2000)}}`),
      failure(loaded())
    ),
    "no error",
    "JSON is nested more than 128 levels deep: FILE",
  ],
  "a note can have the id __proto__": [
    async ({ path, open }) => {
      await open().recordPendingProvisionTargetRecovery(provision("__proto__"), target(1));
      return Object.keys(fileAt(`${path}.provision-recovery.json`).json());
    },
    [],
    ["__proto__"],
  ],
};

/** What follows from keeping the entries in Rust, as typed values. */
const INCIDENTAL = {
  "the store has 0.18.0's removeReservationByTarget": [
    ({ open }) => "removeReservationByTarget" in open(),
    false,
    true,
  ],
  "a record's keys have one order": [
    ({ open }) => {
      const store = open();
      store.upsert({ slot: "B", ...follower(1) });
      return Object.keys(store.list()[0])[0];
    },
    "slot",
    "owner",
  ],
  "a reservation's target is a copy": [
    ({ open }) => {
      const [store, given] = [open(), reservation(1, "B")];
      store.reserveThread(given);
      return store.listReservations()[0].target === given.target;
    },
    true,
    false,
  ],
  "an entry is held as JSON would store it": [
    ({ open }) => {
      const store = open();
      store.upsert(follower(1, { updatedAtMs: -0, extra: new Date(0) }));
      return store.list().flatMap(({ updatedAtMs, extra }) => [updatedAtMs, extra]);
    },
    [-0, new Date(0)],
    [0, "1970-01-01T00:00:00.000Z"],
  ],
  "a thread mode that is cleared is unknown": [
    ({ open }) => {
      const store = open();
      store.setBotState({ threadMode: undefined });
      return store.getBotState();
    },
    {},
    { threadMode: "unknown" },
  ],
  "an id of -0 in a key is read as 0": [
    ({ threads }) => threads.getTelegramThreadOwnerFromProfileKey("topic:-0:1").chatId,
    -0,
    0,
  ],
  "an entry that could not be loaded again is refused at once": [
    async ({ open }) => failure(Promise.resolve(follower(1, { createdAtMs: "1" })).then(open().upsert)),
    "no error",
    "JSON has the wrong shape (createdAtMs: expected a number)",
  ],
  "a TypeError for a wrong argument has its own message": [
    ({ open }) => Promise.resolve(7).then(open().getByProfileKey).catch(String),
    "TypeError: profileKey.startsWith is not a function",
    "TypeError: Expected a string.",
  ],
  "a commit that is called twice does nothing more": [
    ({ open, save }) => failure(save(open({ commitPersist: (commit) => (commit(), commit(), true) }), 1)),
    "ENOENT",
    "no error",
  ],
  "a commit that is approved and never called leaves no temporary file": [
    async ({ open, save, file }) => (await save(open({ commitPersist: () => true }), 1), file.names().length),
    1,
    0,
  ],
};

export const DIFFERENCES = { ...MENDED, ...INCIDENTAL };

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isWindows } from "../support/processes.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import {
  fileAt,
  fixture,
  follower,
  keptBytes,
  NOW_MS,
  provision,
  recoveryFileOf,
  target,
  threadFile,
  threadIds,
} from "./support/files.mjs";
import { standInHost } from "./support/host.mjs";

const BOM = "\uFEFF";
const edited = (edit) => Buffer.from(JSON.stringify(edit(JSON.parse(fixture("clean.json")))));

async function saveChange(store, threadId = 43) {
  store.upsert(follower(threadId));
  await store.persist();
}

test("bom.json reads and is saved as the same file without the mark", async () => {
  const [marked, plain] = [threadFile("bom.json"), threadFile("clean.json")];
  const stores = [await marked.loaded(), await plain.loaded()];
  expect(threadIds(stores[0].list())).toEqual([41, 42]);
  expect(stores[0].list()).toStrictEqual(stores[1].list());
  for (const store of stores) await saveChange(store);
  expect([marked.bytes(), marked.names()]).toEqual([plain.bytes(), ["state.json"]]);
});

describe("a file of a newer version", () => {
  async function expectRefusal(file, action, version = 3) {
    const error = await action.catch((thrown) => thrown);
    expect(error.message).toContain(`${file.path} has version ${version}`);
    expect([file.json().version, file.names()]).toEqual([version, ["state.json"]]);
  }

  test("loads as empty, and no persist replaces it", async () => {
    const file = threadFile("newer-version.json");
    const store = await file.loaded();
    expect(store.list()).toEqual([]);
    await expectRefusal(file, store.persist());
    store.setStatusSnapshot({ runtime: {} });
    await expectRefusal(file, store.persist());
    await expectRefusal(file, saveChange(store));
    await expectRefusal(file, saveChange(file.open()));
    expect(file.bytes()).toEqual(fixture("newer-version.json"));
  });

  test("can be a version-2 state", async () => {
    const file = threadFile();
    file.write('{"version":2,"profiles":{}}');
    await expectRefusal(file, saveChange(await file.loaded()), 2);
  });

  test("is safe when it arrives just before the commit, and the change waits", async () => {
    const file = threadFile("clean.json");
    const arrivals = [fixture("newer-version.json")];
    const store = await file.loaded({
      commitPersist: (commit) => (arrivals.splice(0).forEach(file.write), commit(), true),
    });
    await expectRefusal(file, saveChange(store));
    file.write(fixture("clean.json"));
    await store.persist();
    expect(file.threadIds()).toEqual([41, 42, 43]);
  });

  test("stops a provision before a topic is made that could not be saved", async () => {
    const file = threadFile("newer-version.json");
    const host = standInHost(file.open());
    await expectRefusal(file, host.lead());
    expect(host.methodsCalled()).toEqual([]);
  });
});

describe("a file that is not JSON", () => {
  test.for([
    ["truncated.json", fixture("truncated.json")],
    ["nothing", Buffer.alloc(0)],
    ["zeros", Buffer.alloc(64)],
  ])("fails a load, and is kept when a change replaces it: %s", async ([, bytes]) => {
    const file = threadFile();
    file.write(bytes);
    const store = file.open();
    for (const step of ["load", "refresh", "persist"])
      await expect(store[step]()).rejects.toThrow(SyntaxError);
    expect([file.bytes(), file.names()]).toEqual([bytes, ["state.json"]]);
    await saveChange(store);
    expect([file.threadIds(), keptBytes(file)]).toEqual([[43], [bytes]]);
  });

  test("is replaced by all that a store had loaded before the damage", async () => {
    const file = threadFile("clean.json");
    const store = await file.loaded();
    file.write(fixture("truncated.json"));
    await expect(store.load()).rejects.toThrow(SyntaxError);
    await saveChange(store);
    expect([file.threadIds(), keptBytes(file)]).toEqual([[41, 42, 43], [fixture("truncated.json")]]);
  });
});

const withThread = (members) =>
  edited((file) => ({ ...file, threads: [{ ...file.threads[0], ...members }] }));

test.for([
  ["version: expected a number", fixture("version-as-text.json")],
  ["version: expected 1", edited((file) => ({ ...file, version: 0 }))],
  ["missing field `version`", edited((file) => ({ ...file, version: undefined }))],
  ["expected an object", edited((file) => file.threads)],
  ["threads: expected a sequence", edited((file) => ({ ...file, threads: { ...file.threads } }))],
  ["threads[1].status: expected one of `active`,", fixture("unknown-status.json")],
  ["threads[0].target.threadId: expected a number", withThread({ target: { chatId: 5005, threadId: "41" } })],
  ["threads[0].target.threadId: expected a whole number", withThread({ target: target(41.5) })],
  [
    "threads[0].createdAtMs: expected a number",
    Buffer.from(String(withThread({ createdAtMs: "T" })).replace('"T"', "1e999")),
  ],
  ["threads[0].threadName: expected a string", withThread({ threadName: 7 })],
  ["threads: missing field `owner`", withThread({ owner: undefined, profileKey: undefined })],
  ["reservations[0]: missing field `target`", edited((file) => ({ ...file, reservations: [{ slot: "C" }] }))],
])("a value of the wrong type is an error, and the file stays: %s", async ([cause, bytes]) => {
  const file = threadFile("clean.json");
  const knewItBefore = await file.loaded();
  file.write(bytes);
  for (const store of [file.open(), knewItBefore]) {
    for (const step of [store.load, store.refresh, store.persist, () => saveChange(store)]) {
      const { message } = await step().catch((error) => error);
      expect([message, message]).toEqual([
        expect.stringContaining(cause),
        expect.stringContaining(file.path),
      ]);
    }
  }
  expect([file.bytes(), file.names()]).toEqual([bytes, ["state.json"]]);
  file.write(fixture("clean.json"));
  await knewItBefore.persist();
  expect(file.threadIds()).toEqual([41, 42, 43]);
});

describe("members of a later release", () => {
  test("are kept in the bot's state, an owner and a target, through edits and a merge", async () => {
    const file = threadFile("nested-unknown.json");
    const [store, other] = [await file.loaded(), await file.loaded()];
    other.markActiveByTarget(target(41));
    await saveChange(other);
    store.setBotState({ lastSlot: "K" });
    store.upsert({ ...store.list()[0], threadName: "Aspen" });
    await store.persist();
    const { bot, threads } = file.json();
    expect(bot).toEqual({ threadMode: "enabled", lastSlot: "K", later: 1 });
    expect(threads[0]).toMatchObject({
      owner: { sessionId: "s1" },
      target: { later: 2 },
      threadName: "Aspen",
      syncStatus: "open",
    });
  });

  test("are kept in the root and in each list", async () => {
    const file = threadFile();
    const later = { "\ud83d": ["\ude00", 1.5, null], ["__proto__"]: {} };
    const whole = { ...JSON.parse(fixture("written-by-0.36.10.json")), workspaces: [later] };
    const lists = [
      "identities",
      "reservations",
      "pendingProvisions",
      "pendingCleanups",
      "syncObservations",
      "threads",
    ];
    for (const list of lists) whole[list] = whole[list].map((entry) => ({ ...entry, ...later }));
    file.write(JSON.stringify(whole));
    await (await file.loaded()).persist();
    const saved = file.json();
    for (const list of [...lists, "workspaces"]) expect(saved[list]).toEqual(whole[list]);
    expect([saved.writtenAtMs, file.names()]).toEqual([NOW_MS, ["state.json"]]);
  });
});

test.for([
  ["an owner's second record", edited((file) => ({ ...file, threads: [...file.threads, file.threads[0]] }))],
  ["an entry with an empty id", edited((file) => ({ ...file, pendingProvisions: [provision("")] }))],
])("%s is left out, and the file is copied before it is replaced", async ([, bytes]) => {
  const file = threadFile();
  file.write(bytes);
  const store = await file.loaded();
  expect([threadIds(store.list()), file.names()]).toEqual([[41, 42], ["state.json"]]);
  await store.persist();
  expect([file.threadIds(), keptBytes(file)]).toEqual([[41, 42], [bytes]]);
});

describe("damaged copies", () => {
  test.skipIf(isWindows)("are private", async () => {
    const file = threadFile("truncated.json");
    await saveChange(file.open());
    expect(file.damagedCopies().map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o600]);
  });

  test("are five at most: the oldest and the newest four", async () => {
    const file = threadFile("truncated.json");
    const store = file.open();
    await saveChange(store);
    for (let count = 1; count <= 11; count++) {
      file.write(`junk ${count}`);
      await saveChange(store);
    }
    const expected = [fixture("truncated.json"), "junk 8", "junk 9", "junk 10", "junk 11"];
    expect(keptBytes(file).map(String)).toEqual(expected.map(String));
  });

  test("hold the same bytes once", async () => {
    const file = threadFile();
    for (const threadId of [1, 2, 3]) {
      file.write(fixture("truncated.json"));
      await saveChange(file.open(), threadId);
    }
    expect(keptBytes(file)).toEqual([fixture("truncated.json")]);
  });

  test("are not made of a whole file for its status, ended threads or lapsed reservations", async () => {
    const file = threadFile();
    const whole = JSON.parse(fixture("written-by-0.36.10.json"));
    whole.threads[0].status = "offline";
    whole.reservations[0].expiresAtMs = 1;
    file.write(JSON.stringify(whole));
    await saveChange(await file.loaded(), 99);
    expect(file.names()).toEqual(["state.json"]);
  });
});

describe("the recovery file", () => {
  const attempt = provision("p", { profileKey: "manual:new", leaderEpoch: 1 });
  const note = { instanceId: "new", profileKey: "manual:new", leaderEpoch: 1, target: target(77) };

  async function withPendingAttempt(notes) {
    const file = threadFile();
    const store = file.open();
    store.upsertPendingProvision(attempt);
    await store.persist();
    recoveryFileOf(file).write(notes);
    return file;
  }

  test.for(["", BOM])("gives an attempt its topic (mark: %j)", async (mark) => {
    const store = await (await withPendingAttempt(mark + JSON.stringify({ p: note }))).loaded();
    expect(store.listPendingProvisions()).toEqual([{ ...attempt, target: target(77), status: "ambiguous" }]);
  });

  test.for([{ instanceId: "other" }, { profileKey: undefined }, { leaderEpoch: "1" }])(
    "says nothing of an attempt when its note has %o",
    async (mismatch) => {
      const store = await (
        await withPendingAttempt(JSON.stringify({ p: { ...note, ...mismatch } }))
      ).loaded();
      expect(store.listPendingProvisions()).toEqual([attempt]);
    },
  );

  test("is an error if a note that an attempt awaits has a value of the wrong type", async () => {
    const mistyped = { ...note, target: target("77") };
    const file = await withPendingAttempt(JSON.stringify({ p: mistyped }));
    await expect(file.loaded()).rejects.toThrow(
      `(target.threadId: expected a number): ${recoveryFileOf(file).path}`,
    );
    recoveryFileOf(file).write(JSON.stringify({ finished: mistyped }));
    expect((await file.loaded()).listPendingProvisions()).toEqual([attempt]);
  });

  test.for([
    ["cannot be read", ({ path }) => (fs.rmSync(path), fs.mkdirSync(path)), "EISDIR"],
    [
      "is nested too deep",
      (it) => it.write(`{"p":${"[".repeat(200)}${"]".repeat(200)}}`),
      "provision-recovery.json",
    ],
  ])("is an error if it %s, but only while an attempt has no topic", async ([, spoil, message]) => {
    const file = await withPendingAttempt("{}");
    const store = await file.loaded();
    spoil(recoveryFileOf(file));
    await expect(file.loaded()).rejects.toThrow(message);
    store.upsertPendingProvision({ ...attempt, target: target(77) });
    await store.persist();
    expect(threadIds((await file.loaded()).listPendingProvisions())).toEqual([77]);
  });

  test.for(['{"q":{"instanceId":', "[1]"])(
    "does not fail a load as %s, and is kept at the next note",
    async (text) => {
      const file = await withPendingAttempt(text);
      const store = await file.loaded();
      expect(await store.recordPendingProvisionTargetRecovery(attempt, target(77))).toBe(true);
      const recovery = recoveryFileOf(file);
      expect([recovery.json(), keptBytes(recovery).map(String)]).toEqual([{ p: note }, [text]]);
    },
  );

  test("keeps the other notes, and takes one from a store that has no such attempt", async () => {
    const file = await withPendingAttempt(BOM + JSON.stringify({ q: note }));
    const recorded = await file
      .open()
      .recordPendingProvisionTargetRecovery({ ...attempt, id: "__proto__" }, target(77));
    expect(recorded).toBe(false);
    expect(Object.entries(recoveryFileOf(file).json())).toEqual([
      ["q", note],
      ["__proto__", note],
    ]);
  });
});

describe.skipIf(isWindows)("links and special files", () => {
  test.for([
    ["a file", "clean.json", [41, 42, 43]],
    ["nothing yet", undefined, [43]],
  ])("a chain of links to %s is written through", async ([, name, expected]) => {
    const [real, file] = [threadFile(name), threadFile()];
    fs.symlinkSync(real.path, join(file.folder, "hop"));
    fs.symlinkSync("hop", file.path);
    await saveChange(await file.loaded());
    expect([fs.readlinkSync(file.path), real.threadIds(), real.names()]).toEqual([
      "hop",
      expected,
      ["state.json"],
    ]);
  });

  test("a linked recovery file is written through", async () => {
    const [real, file] = [fileAt(join(scratchFolder(), "notes.json")), threadFile()];
    fs.symlinkSync(real.path, recoveryFileOf(file).path);
    await file.open().recordPendingProvisionTargetRecovery(provision("p"), target(77));
    expect(real.json()).toEqual({ p: { instanceId: "new", target: target(77) } });
  });

  test("a loop of links is an error", async () => {
    const file = threadFile();
    fs.symlinkSync("state.json", file.path);
    await expect(saveChange(file.open())).rejects.toMatchObject({ code: "ELOOP" });
  });

  test.for([
    ["thread", (file) => file],
    ["recovery", recoveryFileOf],
  ])("a FIFO as the %s file is an error that names it", async ([, select]) => {
    const file = threadFile("clean.json");
    const { path } = select(file);
    fs.rmSync(path, { force: true });
    execFileSync("mkfifo", [path]);
    await expect(file.loaded()).rejects.toThrow(path);
    await expect(saveChange(file.open())).rejects.toThrow(path);
    expect(fs.statSync(path).isFIFO()).toBe(true);
  });
});

test.for([
  ["nested too deep", (file) => file.write(`{"version":1,"runtime":${"[".repeat(1e5)}${"]".repeat(1e5)}}`)],
  ["too large", (file) => (file.write("{}"), fs.truncateSync(file.path, 65 << 20))],
])("a file that is %s is refused and left in place", async ([, make]) => {
  const file = threadFile();
  make(file);
  const { size } = fs.statSync(file.path);
  await expect(file.loaded()).rejects.toThrow(file.path);
  await expect(saveChange(file.open())).rejects.toThrow(file.path);
  expect([fs.statSync(file.path).size, file.names()]).toEqual([size, ["state.json"]]);
});

test("a file of 34 MiB gives its records each time", async () => {
  const file = threadFile();
  // A record's key repeats its folder, so the list is twice as large as the file.
  const records = Array.from({ length: 34 }, (_, id) => ({
    ...follower(id, { profileKey: undefined }),
    owner: { kind: "leader", cwd: `/${id}`.padEnd(1 << 20, "x") },
  }));
  file.write(JSON.stringify({ version: 1, threads: records }));
  const store = await file.loaded();
  expect([1, 2].map(() => threadIds(store.list()))).toEqual([threadIds(records), threadIds(records)]);
});

test("a folder in the file's place gives Node's error", async () => {
  const file = threadFile();
  fs.mkdirSync(file.path);
  await expect(file.loaded()).rejects.toMatchObject({ code: "EISDIR", syscall: "read" });
});

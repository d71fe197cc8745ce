import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as locks from "pi-telegram-native/locks";
import { describe, expect, test } from "vitest";
import { ownersStorage } from "../support/storages.mjs";

const BARE = {
  pid: 4,
  cwd: undefined,
  instanceId: undefined,
  heartbeatMs: undefined,
  leaderEpoch: undefined,
  runtimeGeneration: undefined,
  busSocketPath: undefined,
  busSecret: undefined,
};

describe("parseTelegramLockEntry", () => {
  test("gives undefined, never null, for a missing member, and leaves out only the journal", () => {
    expect(Object.entries(locks.parseTelegramLockEntry({ pid: 4 }))).toStrictEqual(Object.entries(BARE));
  });

  test("keeps each known member and drops the others", () => {
    const entry = {
      ...BARE,
      cwd: "",
      instanceId: "i",
      heartbeatMs: 0.5,
      leaderEpoch: 0,
      runtimeGeneration: -1,
    };
    Object.assign(entry, { busSocketPath: "\ud83d", busSecret: "s", journalPath: "/j" });
    expect(locks.parseTelegramLockEntry({ ...entry, extra: 1 })).toStrictEqual(entry);
  });

  test("drops members of the wrong type, even ones that JSON cannot hold", () => {
    const entry = { pid: 4, cwd: 1, heartbeatMs: "1", leaderEpoch: 1n, busSecret: Symbol(), journalPath: "" };
    entry.instanceId = entry;
    expect(locks.parseTelegramLockEntry(entry)).toStrictEqual(BARE);
  });

  test("drops a number that overflowed in the file, as a write of that file would", () => {
    const parsed = locks.parseTelegramLockEntry(JSON.parse('{"pid":4,"heartbeatMs":-1e999}'));
    expect(parsed).toStrictEqual({ ...BARE, pid: 4 });
  });

  test.each([[undefined], [null], [4], ["x"], [[]], [{}], [{ pid: "4" }], [{ journalPath: "/j" }]])(
    "finds no entry in %j",
    (value) => expect(locks.parseTelegramLockEntry(value)).toBeUndefined(),
  );
});

test.each([
  [{ journalPath: "/j" }, "/j"],
  [{ pid: 4, journalPath: "/j" }, "/j"],
  [{ journalPath: "" }, undefined],
  [{ journalPath: 1 }, undefined],
  [Object.assign([], { journalPath: "/j" }), undefined],
  ["/j", undefined],
  [null, undefined],
])("the journal that %j names is %j", (slot, path) => {
  expect(locks.readTelegramLockJournalPath(slot)).toBe(path);
});

test.each([
  [{ pid: 4, cwd: "/a" }, "pid 4, cwd /a"],
  [{ pid: 4, cwd: "" }, "pid 4"],
  [{ pid: 1e21, cwd: "\udc00" }, "pid 1e+21, cwd \udc00"],
])("%j is formatted as %j", (entry, text) => {
  expect(locks.formatTelegramLockEntry(entry)).toBe(text);
});

test("the key follows the active profile, and is the default without one", () => {
  expect([undefined, "", "work"].map(locks.resolveTelegramLockKey)).toEqual(["default", "default", "work"]);
  const profiles = {
    names: ["work", undefined],
    getActiveProfileName() {
      return this.names.shift();
    },
  };
  const key = locks.createTelegramLockKeyResolver(profiles);
  expect([key(), key()]).toEqual(["work", "default"]);
});

test("only a running process is alive", () => {
  expect([process.pid, process.ppid].map(locks.isProcessAlive)).toEqual([true, true]);
  const ended = spawnSync(process.execPath, ["-e", ""]).pid;
  const others = [ended, 0, -1, process.pid + 0.5, 2 ** 32 + process.pid, NaN, String(process.pid), null];
  expect(others.filter(locks.isProcessAlive)).toEqual([]);
});

describe("readLocks and writeLocks", () => {
  test("write what JSON.stringify does, into a new folder, and read it back as a copy", () => {
    const folder = join(ownersStorage().folder, "a", "b");
    const path = join(folder, "owners.json");
    const owners = JSON.parse('{"z":{"pid":1e21},"7":"\\ud800","__proto__":{"pid":2}}');
    locks.writeLocks(path, owners);
    expect(readFileSync(path, "utf8")).toBe(`${JSON.stringify(owners, null, 2)}\n`);
    expect(readdirSync(folder)).toEqual(["owners.json"]);
    locks.readLocks(path).z.pid = 0;
    expect(Object.entries(locks.readLocks(path))).toStrictEqual(Object.entries(owners));
  });

  test.skipIf(process.platform === "win32")("the file is private", () => {
    const { path } = ownersStorage();
    locks.writeLocks(path, {});
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test.each(["", "{", "null", "[1]", '"x"'])("the text %j reads as no owners", (text) => {
    const store = ownersStorage();
    store.write(text);
    expect(locks.readLocks(store.path)).toStrictEqual({});
  });

  test("a missing file and a folder read as no owners", () => {
    const { path, folder } = ownersStorage();
    expect([locks.readLocks(path), locks.readLocks(folder)]).toStrictEqual([{}, {}]);
  });
});

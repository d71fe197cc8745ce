// The deliberate differences from pi-telegram 0.36.10's locks, each with the exact result of both sides.
// js/conformance keeps them out of its calls.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { rival, useFakeTimers } from "../../support/polling.mjs";
import { scratchFolder } from "../../support/scratch.mjs";
import { ctx } from "../../support/storages.mjs";
import { playBoth } from "./locks/compare.mjs";

useFakeTimers();

/** What a `show` works with. */
function bench(locks, folder) {
  const path = join(folder, "owners.json");
  const guard = `${path}.transaction`;
  const write = (text) => fs.writeFileSync(path, text);
  return {
    locks,
    path,
    guard,
    write,
    plant: (entry) => write(JSON.stringify({ default: entry })),
    runtime: (options) => locks.createTelegramLockRuntime({ locksPath: path, pid: 1, ...options }),
    guarded: (operation) => locks.withTelegramFileTransaction(guard, operation, { attempts: 1 }),
    /** The answer, or else the message of what is thrown. */
    attempt(action) {
      try {
        return action();
      } catch (thrown) {
        return (thrown.message ?? thrown).replaceAll(guard, "<guard>").replaceAll(path, "<owners>");
      }
    },
  };
}

const TIMEOUT = "Timed out acquiring Telegram lock transaction: <guard>";

const DIFFERENCES = [
  {
    name: "a byte order mark is read past",
    show: ({ locks, path, write }) => (write('\ufeff{"a":1}'), locks.readLocks(path)),
    theirs: {},
    ours: { a: 1 },
  },
  {
    name: "a file that is not UTF-8 is left as it is",
    show: ({ write, runtime, attempt }) => {
      write(Buffer.from('{"caf\xe9":1}', "latin1"));
      return attempt(() => runtime().acquire(ctx).ok);
    },
    theirs: true,
    ours: "File is not valid UTF-8: <owners>. Save it as UTF-8. It was left as it is.",
  },
  {
    name: "a PID too large for a double names no leader",
    show: ({ write, runtime }) => (write('{"default":{"pid":1e999}}'), runtime().getStatusLabel()),
    theirs: "stale (pid Infinity)",
    ours: "inactive",
  },
  {
    name: "a linked owners.json is written through",
    show({ locks, path }) {
      fs.symlinkSync("target", path);
      locks.writeLocks(path, {});
      return fs.lstatSync(path).isSymbolicLink();
    },
    theirs: false,
    ours: true,
  },
  {
    name: "the profile __proto__ has one winner",
    show: ({ runtime }) => [process.pid, 1].map((pid) => runtime({ key: "__proto__", pid }).acquire(ctx).ok),
    theirs: [true, true],
    ours: [true, false],
  },
  {
    name: "an earlier process's entry with this PID can be forced",
    show({ plant, runtime }) {
      const expectedOwner = { ...rival, pid: process.pid };
      plant(expectedOwner);
      return runtime({ pid: undefined }).acquire(ctx, { force: true, expectedOwner }).ok;
    },
    theirs: false,
    ours: true,
  },
  {
    name: "a heartbeat from the future goes stale",
    show({ plant, runtime }) {
      plant({ pid: process.pid, heartbeatMs: 9e15 });
      const lock = runtime({ staleHeartbeatMs: 1 });
      lock.getState();
      vi.advanceTimersByTime(2);
      return lock.getState().kind;
    },
    theirs: "active-elsewhere",
    ours: "stale",
  },
  {
    name: "a nested transaction says that it is one",
    show: ({ guarded, attempt }) => attempt(() => guarded(() => guarded(() => {}))),
    theirs: TIMEOUT,
    ours: `${TIMEOUT} (nested: this thread already holds it)`,
  },
  {
    name: "a guard's owner file says more about its process",
    show: ({ guard, guarded }) =>
      guarded(() => Object.keys(JSON.parse(fs.readFileSync(join(guard, fs.readdirSync(guard)[0]))))),
    theirs: ["pid", "acquiredAtMs", "generation"],
    ours: ["pid", "ownerBirthIdentity", "bootId", "pidNamespace", "kernelLock", "acquiredAtMs", "generation"],
  },
  {
    name: "a dead holder's guard is reclaimed past a desktop's stray file",
    show({ guard, guarded, attempt }) {
      fs.mkdirSync(guard);
      fs.writeFileSync(join(guard, "owner.a.json"), '{"pid":2147483647,"acquiredAtMs":1,"generation":"a"}');
      fs.writeFileSync(join(guard, ".DS_Store"), "");
      return attempt(() => guarded(() => "ran"));
    },
    theirs: TIMEOUT,
    ours: "ran",
  },
  {
    name: "an operation's own error wins over a failed release",
    show: ({ guard, guarded, attempt }) =>
      attempt(() =>
        guarded(() => {
          fs.rmSync(guard, { recursive: true });
          fs.mkdirSync(guard);
          throw "the operation failed";
        }),
      ),
    theirs: "Cannot verify Telegram lock transaction guard: <guard>",
    ours: "the operation failed",
  },
  {
    name: "a file past a limit has no owners",
    show({ locks, path, write }) {
      write(`{"a":${"[".repeat(1001)}${"]".repeat(1001)}}`);
      return Object.keys(locks.readLocks(path));
    },
    theirs: ["a"],
    ours: [],
  },
  {
    name: "an entry can name a journal",
    show: ({ locks }) => locks.parseTelegramLockEntry({ pid: 1, journalPath: "/j" }).journalPath,
    theirs: undefined,
    ours: "/j",
  },
  {
    name: "a runtime that has released owns nothing until it acquires a new term",
    show({ plant, runtime }) {
      const lock = runtime();
      lock.release();
      plant({ pid: 1 });
      return lock.owns();
    },
    theirs: true,
    ours: false,
  },
];

test.for(DIFFERENCES)("$name", async ({ show, theirs, ours }) => {
  expect(await playBoth(scratchFolder(), (locks, folder) => show(bench(locks, folder)))).toEqual([
    theirs,
    ours,
  ]);
});

import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "vitest";
import { useFakeTimers } from "../../support/polling.mjs";
import { ctx } from "../../support/storages.mjs";
import { filesIn } from "./harness.mjs";
import { describeValue, expectAgreement, outcomeOf } from "./locks/compare.mjs";
import {
  fileBytes,
  keyString,
  numberText,
  objectText,
  oddString,
  stringText,
  valueText,
} from "./locks/json-text.mjs";

useFakeTimers();

const MEMBERS = [
  "cwd",
  "instanceId",
  "heartbeatMs",
  "leaderEpoch",
  "runtimeGeneration",
  "busSocketPath",
  "busSecret",
];
// JSON cannot hold these, so they are a deliberate difference.
const isStorable = (text) => ![-0, Infinity, -Infinity].some((number) => Object.is(JSON.parse(text), number));
const memberText = fc.oneof(numberText, stringText, valueText).filter(isStorable);
const entryText = fc
  .array(fc.tuple(fc.constantFrom("pid", "pid", "other", ...MEMBERS).map(JSON.stringify), memberText))
  .map(objectText);

test("entries are parsed, formatted and judged alike", () =>
  expectAgreement({
    scenarios: fc.oneof(entryText, entryText, valueText),
    runs: 1500,
    reaches: ["active elsewhere (pid 1e+21", "stale (pid", ", cwd "],
    play(locks, folder, text) {
      const locksPath = join(folder, "owners.json");
      fs.writeFileSync(locksPath, `{"default":${text}}`);
      const clock = { getNowMs: () => 2000, staleHeartbeatMs: 1000 };
      const lock = locks.createTelegramLockRuntime({
        locksPath,
        pid: 7,
        isProcessAlive: (pid) => pid > 1,
        ...clock,
      });
      const entry = locks.parseTelegramLockEntry(JSON.parse(text));
      const label = entry && locks.formatTelegramLockEntry(entry);
      const forced = () => lock.acquire(ctx, { force: true, expectedOwner: entry });
      return describeValue([entry, label, lock.getStatusLabel(), lock.getState(), forced()]);
    },
  }));

test("any bytes in owners.json are read, refused and written back alike", () =>
  expectAgreement({
    scenarios: fc.tuple(
      fc.oneof({ arbitrary: fileBytes, weight: 9 }, { arbitrary: valueText, weight: 1 }),
      keyString,
    ),
    runs: 1500,
    reaches: ["SyntaxError", "Invalid Telegram owner store", "4294967295", "\\\\ud83d", "1e+21"],
    play(locks, folder, [bytes, key]) {
      const locksPath = join(folder, "owners.json");
      fs.writeFileSync(locksPath, bytes);
      const owners = locks.readLocks(locksPath);
      locks.writeLocks(join(folder, "new", "copy.json"), owners);
      const lock = locks.createTelegramLockRuntime({ locksPath, key, pid: 7 });
      const acquired = [outcomeOf(() => lock.acquire({ cwd: key })), filesIn(folder)];
      return [describeValue(owners), acquired, outcomeOf(lock.release), filesIn(folder)];
    },
  }));

test("keys and liveness are answered alike", () =>
  expectAgreement({
    scenarios: fc.tuple(
      fc.option(oddString, { nil: undefined }),
      fc.constantFrom(
        process.pid,
        process.ppid,
        2 ** 31 - 1,
        2 ** 32 + process.pid,
        0,
        -1,
        0.5,
        NaN,
        "1",
        null,
      ),
    ),
    runs: 100,
    play: (locks, _, [profile, pid]) => [
      locks.resolveTelegramLockKey(profile),
      locks.createTelegramLockKeyResolver({ getActiveProfileName: () => profile })(),
      locks.isProcessAlive(pid),
    ],
  }));

const placements = {
  "a folder": (path) => (fs.mkdirSync(path), path),
  "below a file": (path) => (fs.writeFileSync(path, ""), join(path, "owners.json")),
  "far below a file": (path) => (fs.writeFileSync(path, ""), join(path, "a", "owners.json")),
  "a link to itself": (path) => (fs.symlinkSync(path, path), path),
};

test.each(Object.entries(placements))("an owners.json that is %s fails alike", (_, place) =>
  expectAgreement({
    scenarios: fc.constant(),
    runs: 1,
    reaches: ["syscall"],
    play(locks, folder) {
      const locksPath = place(join(folder, "x"));
      const lock = locks.createTelegramLockRuntime({ locksPath });
      return [() => locks.readLocks(locksPath), lock.owns, lock.getState, () => lock.acquire(ctx)].map(
        outcomeOf,
      );
    },
  }),
);

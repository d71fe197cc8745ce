import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import * as importedRoot from "pi-telegram-native";
import * as locks from "pi-telegram-native/locks";
import { expect, test } from "vitest";
import { ctx, ownersStorage } from "../support/storages.mjs";

const require = createRequire(import.meta.url);

const CONSTANTS = {
  TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS: 8000,
  TELEGRAM_LOCK_KEY: "default",
  TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE: 2,
  TELEGRAM_OWNERSHIP_CHECK_MS: 1000,
  TELEGRAM_OWNERSHIP_REFRESH_MS: 2000,
};
const FUNCTIONS = [
  "TelegramFileTransactionGuardError",
  "TelegramRuntimeStateError",
  "createTelegramDirectDeliveryOwnershipChecker",
  "createTelegramLeaderJournalPathResolver",
  "createTelegramLockKeyResolver",
  "createTelegramLockOwnershipGuard",
  "createTelegramLockRuntime",
  "createTelegramLockedPollingRuntime",
  "createTelegramOwnedStateAuthorityCapture",
  "formatTelegramLockEntry",
  "isProcessAlive",
  "mutateTelegramRuntimeStateSection",
  "parseTelegramLockEntry",
  "readLocks",
  "readTelegramLockJournalPath",
  "readTelegramRuntimeState",
  "renameTelegramPathWithRetry",
  "resetDamagedTelegramRuntimeState",
  "resolveTelegramLockKey",
  "withTelegramFileTransaction",
  "writeLocks",
];
const MODULE = { ...CONSTANTS, ...Object.fromEntries(FUNCTIONS.map((name) => [name, expect.any(Function)])) };

test("the subpath exports the module's names, and bindTelegramLocks", () => {
  expect({ ...locks }).toStrictEqual({ ...MODULE, bindTelegramLocks: expect.any(Function) });
});

test("a binding has the module's names", () => {
  expect(locks.bindTelegramLocks()).toStrictEqual(MODULE);
});

test.each([
  ["import of the root", importedRoot],
  ["require of the root", require("pi-telegram-native")],
  ["require of the subpath", require("pi-telegram-native/locks")],
])("%s gives the very same functions and class", (_, entry) => {
  for (const [name, value] of Object.entries(locks)) expect(entry[name], name).toBe(value);
});

test("the state error is an ordinary subclass of Error", () => {
  const error = new locks.TelegramRuntimeStateError("invalid", "No.", { cause: 7 });
  expect(error).toBeInstanceOf(Error);
  expect(error).toMatchObject({
    name: "TelegramRuntimeStateError",
    code: "invalid",
    message: "No.",
    cause: 7,
  });
  expect(new locks.TelegramRuntimeStateError("invalid", "No.")).not.toHaveProperty("cause");
});

test("a lock runtime is a plain object whose methods work unbound", () => {
  const store = ownersStorage();
  const runtime = store.actor(1, { mintLeaderEpoch: () => 5 });
  expect(existsSync(store.path)).toBe(false);
  expect(Object.getPrototypeOf(runtime)).toBe(Object.prototype);
  const { acquire, owns, refresh, commitIfOwned, getOwnedLeaderEpoch, getState, getStatusLabel, release } =
    runtime;
  expect([acquire(ctx).ok, owns(), refresh(), commitIfOwned(() => {})]).toEqual([true, true, true, true]);
  expect([getOwnedLeaderEpoch(), getState().kind, getStatusLabel()]).toEqual([
    5,
    "active-here",
    "active here",
  ]);
  expect(release().kind).toBe("active-here");
});

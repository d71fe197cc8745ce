// From 0.59 a guard that breaks the rules is refused at once, and left as it is.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { bindTelegramLocks } from "pi-telegram-native/locks";
import { describe, expect, onTestFinished, test } from "vitest";
import { thrownBy } from "../support/errors.mjs";
import { actAsOrdinaryUser } from "../support/permissions.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import {
  BEFORE_BOOT_MS,
  TIMED_OUT,
  UNUSED_PID,
  backdate,
  hostFolder,
  isWindows,
  namesUnder,
  ownerIn,
  plantGuard,
} from "./support.mjs";

const { withTelegramFileTransaction: transact } = bindTelegramLocks({ generation: "0.59" });
const newGuard = (folder = scratchFolder()) => join(folder, "state.json.transaction");
const take = (guard, options) => transact(guard, () => "taken", { attempts: 3, retryDelayMs: 1, ...options });
const fileIn = (guard) => join(guard, fs.readdirSync(guard)[0]);
const rewrite = (change) => (guard) =>
  fs.writeFileSync(fileIn(guard), change(fs.readFileSync(fileIn(guard), "utf8")));
const withMember = (members) => rewrite((text) => JSON.stringify({ ...JSON.parse(text), ...members }));
const renamedTo = (name) => (guard) => fs.renameSync(fileIn(guard), join(guard, name));
const replacedBy = (make) => (guard) => (fs.rmSync(guard, { recursive: true }), make(guard));

/** Each turns a sound guard into one that is refused for the given reason. */
const flaws = [
  ["no file", "invalid-layout", (guard) => fs.rmSync(fileIn(guard))],
  ["a second file", "invalid-layout", (guard) => fs.writeFileSync(join(guard, "kernel-cutover-v1"), "")],
  ["a file of another name", "invalid-layout", renamedTo("holder.json")],
  ["a file under another token", "invalid-owner", renamedTo("owner.other.json")],
  ["a marker with a padded PID", "invalid-owner", renamedTo(`owner.reclaim.07.${randomUUID()}.json`)],
  ["a file that is not JSON", "invalid-owner", rewrite((text) => text.replace("{", "["))],
  ["a byte order mark", "invalid-owner", rewrite((text) => `\uFEFF${text}`)],
  ["a file of 4,097 bytes", "invalid-owner", rewrite((text) => text.padEnd(4097))],
  ...[0, 1.5, 2 ** 31, "7"].map((pid) => [
    `the PID ${JSON.stringify(pid)}`,
    "invalid-owner",
    withMember({ pid }),
  ]),
  ...[-1, 0.5].map((acquiredAtMs) => [
    `the time ${acquiredAtMs}`,
    "invalid-owner",
    withMember({ acquiredAtMs }),
  ]),
  [
    "a barrier in its place",
    "invalid-owner",
    replacedBy((at) => fs.writeFileSync(at, "barrier", { mode: 0o600 })),
  ],
  ...(isWindows
    ? []
    : [
        ["a file that others can read", "invalid-layout", (guard) => fs.chmodSync(fileIn(guard), 0o644)],
        ["a second link", "invalid-layout", (guard) => fs.linkSync(fileIn(guard), `${guard}-link`)],
        ["a link in its place", "invalid-layout", replacedBy((at) => fs.symlinkSync("elsewhere", at))],
        ["a FIFO in its place", "invalid-layout", replacedBy((at) => execFileSync("mkfifo", [at]))],
      ]),
];

describe.each(flaws)("a guard with %s is refused as %s", (_, reason, spoil) => {
  const expectRefusal = (guard, phase, run) =>
    expect(thrownBy(run)).toMatchObject({
      name: "TelegramFileTransactionGuardError",
      resource: guard,
      reason,
      phase,
    });

  test.each([true, false])("without a wait, with recoverAbandoned %s", (recoverAbandoned) => {
    const guard = newGuard();
    plantGuard(guard);
    spoil(guard);
    const before = namesUnder(dirname(guard));
    expectRefusal(guard, "acquire", () => take(guard, { attempts: 1e9, recoverAbandoned }));
    expect(namesUnder(dirname(guard))).toEqual(before);
  });

  test.each([
    ["new", scratchFolder],
    ["parked", hostFolder],
  ])("at the release of a %s folder", (_kind, folder) => {
    const guard = newGuard(folder());
    take(guard);
    expectRefusal(guard, "release", () => transact(guard, () => spoil(guard)));
    expect(fs.readdirSync(dirname(guard))).toContain("state.json.transaction");
  });
});

test.skipIf(isWindows)(
  "a guard that cannot be read is unavailable, with the system's error as the cause",
  () => {
    actAsOrdinaryUser();
    const guard = newGuard();
    plantGuard(guard);
    fs.chmodSync(guard, 0);
    onTestFinished(() => fs.chmodSync(guard, 0o700));
    expect(thrownBy(() => take(guard))).toMatchObject({
      reason: "unavailable-owner",
      cause: { code: "EACCES" },
    });
  },
);

test.each([
  ["a dead holder's", (guard) => plantGuard(guard)],
  ["a reused PID's", (guard) => plantGuard(guard, { pid: process.pid, acquiredAtMs: 1 })],
  [
    "a dead reclaimer's",
    (guard) => (plantGuard(guard), renamedTo(`owner.reclaim.${UNUSED_PID}.${randomUUID()}.json`)(guard)),
  ],
])("%s guard is waited for without recoverAbandoned, and reclaimed with it", (_, plant) => {
  const guard = newGuard();
  plant(guard);
  expect(() => take(guard, { recoverAbandoned: false })).toThrow(TIMED_OUT);
  expect(take(guard)).toBe("taken");
});

test.each(["folder", "single file"])("recovering a %s stops at a helper guard that is refused", (form) => {
  const guard = newGuard();
  plantGuard(guard, {}, form);
  plantGuard(`${guard}.recovery`, { pid: 0 });
  expect(thrownBy(() => take(guard))).toMatchObject({
    reason: "invalid-owner",
    resource: `${guard}.recovery`,
  });
});

test("a guard that a power cut blanked is reclaimed, but a barrier that it blanked is not", () => {
  const [guard, barrier] = [newGuard(), newGuard()];
  for (const file of [plantGuard(guard), plantGuard(barrier, {}, "single file")]) {
    fs.truncateSync(file);
    backdate(file, BEFORE_BOOT_MS);
  }
  expect(() => take(guard, { recoverAbandoned: false })).toThrow("invalid-owner");
  expect(take(guard)).toBe("taken");
  expect(() => take(barrier)).toThrow("invalid-owner");
});

test.skipIf(isWindows)(
  "a guard that could not be released names the largest PID that a strict peer accepts",
  () => {
    actAsOrdinaryUser();
    const guard = newGuard();
    const refusal = thrownBy(() =>
      bindTelegramLocks({}).withTelegramFileTransaction(guard, () => fs.chmodSync(dirname(guard), 0o500)),
    );
    fs.chmodSync(dirname(guard), 0o700);
    expect([refusal.code, ownerIn(guard).pid]).toEqual(["EACCES", 2 ** 31 - 1]);
  },
);

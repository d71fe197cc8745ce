import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { withTelegramFileTransaction } from "pi-telegram-native/locks";
import { test } from "../support/harness.mjs";

const enter = (guard, options) => withTelegramFileTransaction(guard, () => "entered", options);
const BRIEFLY = { attempts: 3, retryDelayMs: 1 };

/** Rewrites the one file of a guard whose holder is dead. */
function editOwner(guard, edit) {
  const path = join(guard, readdirSync(guard)[0]);
  writeFileSync(path, JSON.stringify(edit(JSON.parse(readFileSync(path, "utf8")))));
}

async function startHolder({ folder, start }) {
  const [guard, signal] = [join(folder, "guard"), join(folder, "held")];
  const holder = start("hold", guard, signal);
  while (!existsSync(signal)) await Promise.race([setTimeout(20), holder.report]);
  return { guard, holder };
}

test("a transaction returns its result or throws its error, and leaves nothing", ({ folder }) => {
  const guard = join(folder, "new", "guard");
  assert.equal(enter(guard), "entered");
  assert.throws(() => withTelegramFileTransaction(guard, () => assert.fail("mine")), /mine/);
  assert.throws(() => withTelegramFileTransaction(guard, () => enter(guard)), /nested/);
  assert.deepEqual(readdirSync(join(folder, "new")), []);
});

test("a path of more than 260 characters works", ({ folder }) => {
  assert.equal(enter(join(folder, "a".repeat(150), "b".repeat(150), "guard")), "entered");
});

test("four processes lose no update", async ({ folder, start }) => {
  const path = join(folder, "count");
  writeFileSync(path, "0");
  await Promise.all([1, 2, 3, 4].map(() => start("count", path, "50").report));
  assert.equal(readFileSync(path, "utf8"), "200");
  assert.deepEqual(readdirSync(folder), ["count"]);
});

test("a guard holds while its holder lives, and is reclaimed once that is killed", async (context) => {
  const { guard, holder } = await startHolder(context);
  assert.throws(() => enter(guard, BRIEFLY), new RegExp(`held by pid ${holder.pid}`));
  await holder.kill();
  assert.equal(enter(guard), "entered");
});

test("with no kernel lock, process birth shows that a holder's PID was reused", async (context) => {
  const { guard, holder } = await startHolder(context);
  await holder.kill();
  editOwner(guard, (owner) => ({ ...owner, pid: process.pid, kernelLock: false }));
  assert.equal(enter(guard, BRIEFLY), "entered");
});

test("pi-telegram's own guard is reclaimed only if its PID is younger than it", async (context) => {
  const { guard, holder } = await startHolder(context);
  await holder.kill();
  const pid = process.pid;
  editOwner(guard, ({ generation }) => ({ pid, acquiredAtMs: Date.now(), generation }));
  assert.throws(() => enter(guard, BRIEFLY), /held by pid/);
  editOwner(guard, (owner) => ({ ...owner, acquiredAtMs: Date.now() - 3_600_000 }));
  assert.equal(enter(guard, BRIEFLY), "entered");
});

test("an empty guard is left alone unless it is from before this boot", ({ folder }) => {
  const guard = join(folder, "owners.json.transaction");
  mkdirSync(guard);
  assert.throws(() => enter(guard, BRIEFLY), /empty/);
  utimesSync(guard, new Date("2001-01-01"), new Date("2001-01-01"));
  assert.equal(enter(guard, BRIEFLY), "entered");
});

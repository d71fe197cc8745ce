// Run with --expose-gc, a folder, a number of calls and a number of objects. Prints what grew.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as native from "pi-telegram-native";
import { files, owners, state, threads } from "./files.mjs";

const [folder = "", calls, objects] = process.argv.slice(2);
/** The allocators keep some memory back. At full length this is 20 bytes a call. */
const ALLOWED_GROWTH_MIB = 16;

async function usage() {
  // Native objects are freed by finalizers, which run on a later turn of the event loop.
  for (let round = 0; round < 3; round++) await sleep(20, /** @type {() => void} */ (globalThis.gc)());
  const { rss, heapTotal, heapUsed } = process.memoryUsage();
  return { mib: (rss - heapTotal + heapUsed) / 2 ** 20, descriptors: readdirSync("/dev/fd").length };
}

/**
 * The first fifth of the steps is a warm-up.
 * @param {number} count
 * @param {number} collectEvery V8 cannot see native memory, so it would not collect soon enough by itself.
 * @param {(index: number) => unknown} step
 */
async function growth(count, collectEvery, step) {
  let before = await usage();
  for (let index = 0; index < count; index++) {
    await step(index);
    if (index === Math.floor(count / 5)) before = await usage();
    else if (index % collectEvery === 0) await sleep(0, globalThis.gc?.());
  }
  let after = await usage();
  // Replaced files are closed in the background.
  for (let tries = 0; tries < 50 && after.descriptors > before.descriptors; tries++) after = await usage();
  const grew = {
    mib: +(after.mib - before.mib).toFixed(1),
    descriptors: after.descriptors - before.descriptors,
  };
  assert(grew.mib < ALLOWED_GROWTH_MIB, `Memory grew by ${grew.mib} MiB.`);
  assert(grew.descriptors <= 0, `${grew.descriptors} descriptors were left open.`);
  return grew;
}

const ctx = { cwd: "/srv/app" };
const [guard, damaged] = [join(folder, "guard"), join(folder, "damaged.json")];
writeFileSync(damaged, '{"version":', { mode: 0o600 });
for (const file of files) await file.write(folder, "first");
const leases = [{ locksPath: owners.path(folder) }, { statePath: state.path(folder) }].map((storage) =>
  native.createTelegramLockRuntime({ ...storage, key: "leaks", instanceId: "pi" }),
);
leases.forEach((lease) => assert(lease.acquire(ctx).ok));
const store = native.createTelegramTopicTargetStore({ path: threads.path(folder) });

/** @type {((index: number) => unknown)[]} */
const reads = [
  ...leases.flatMap((lease) => [() => assert(lease.owns(ctx)), lease.getState, lease.getStatusLabel]),
  () => native.readLocks(owners.path(folder)),
  () => native.readTelegramRuntimeState(state.path(folder)),
  () => assert.throws(() => native.readTelegramRuntimeState(damaged)),
  () => native.resolveProcessBirthIdentity(process.pid),
  (index) => native.parseTelegramLockEntry({ pid: index, cwd: `/srv/${index}` }),
  (index) => store.getByProfileKey(`cwd:/srv/${index}`),
  store.list,
  store.load,
];
/** @type {((index: number) => unknown)[]} */
const writes = [
  ...leases.flatMap((lease) => [() => assert(lease.refresh(ctx)), () => lease.commitIfOwned(() => {})]),
  ...files.map((file) => (/** @type {number} */ index) => file.write(folder, `${index}`)),
  () => assert.throws(() => native.withTelegramFileTransaction(guard, () => assert.fail())),
  (index) => (store.setBotState({ updatedAtMs: index }), store.persist()),
];

const mixedCalls = await growth(Number(calls), 5000, (index) =>
  index % 25 ? reads[index % reads.length]?.(index) : writes[(index / 25) % writes.length]?.(index),
);

// Each object holds enough that a few hundred of them, if they were never freed, would show.
const ballast = "x".repeat(64 << 10);
await threads.write(folder, ballast);
const droppedObjects = await growth(Number(objects), 20, async (index) => {
  const storage = index % 2 ? "locksPath" : "statePath";
  native
    .createTelegramLockRuntime({ [storage]: join(folder, `${index}.json`), busSecret: ballast })
    .owns(ctx);
  await native.createTelegramTopicTargetStore({ path: threads.path(folder) }).load();
});

console.log(JSON.stringify({ mixedCalls, droppedObjects }));

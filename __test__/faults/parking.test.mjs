// In a host's layout a guard's folder is kept between transactions, and no peer can tell.
import { readdirSync, rmSync, statSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withTelegramFileTransaction } from "pi-telegram-native/locks";
import { expect, test as anywhere } from "vitest";
import { hostFolder, isLinux, namesUnder, ownerIn, startScript, take } from "./support.mjs";

const [EXT4, XFS, TMPFS] = [0xef53, 0x58465342, 0x01021994];
const test = anywhere.runIf(!isLinux || [EXT4, XFS, TMPFS].includes(statfsSync(tmpdir()).type));

function scene() {
  const folder = hostFolder();
  const guard = join(folder, "runtime", "state.json.transaction");
  const holder = () => withTelegramFileTransaction(guard, () => ownerIn(guard));
  return { folder, guard, holder, parked: join(folder, "..", "..", "pi-telegram-native", "guards") };
}

test("the folder serves again, each time with a new token and a new time", () => {
  const { folder, guard, parked } = scene();
  const look = () => ({ ...statSync(guard, { bigint: true }), token: ownerIn(guard).generation });
  const holds = Array.from({ length: 20 }, () => withTelegramFileTransaction(guard, look));
  const distinct = (member) => new Set(holds.map((hold) => hold[member])).size;
  expect(["ino", "token", "mtimeNs"].map(distinct)).toEqual([1, 20, 20]);
  expect([namesUnder(folder), readdirSync(parked).length]).toEqual([["runtime"], 1]);
  if (process.platform !== "win32") expect(statSync(parked).mode & 0o777).toBe(0o700);
});

test.each([
  ["the parked folder", ({ parked }) => parked],
  ["its owner file", ({ parked }) => join(parked, namesUnder(parked).at(-1))],
  ["the folder that the guard stands in", ({ folder }) => folder],
])("a transaction has a whole guard after someone deletes %s", (_, victim) => {
  const paths = scene();
  paths.holder();
  rmSync(victim(paths), { recursive: true });
  expect(paths.holder().pid).toBe(process.pid);
});

test("a file that is dropped into a parked folder never reaches a guard", () => {
  const { guard, holder, parked } = scene();
  holder();
  writeFileSync(join(parked, readdirSync(parked)[0], ".DS_Store"), "");
  expect(withTelegramFileTransaction(guard, () => readdirSync(guard))).toHaveLength(1);
});

test("a dead process's parked folder is swept, and a live one's is not", async () => {
  const { guard, parked } = scene();
  const parkAndStay = ({ locks, say, block }, path) =>
    block(say(locks.withTelegramFileTransaction(path, () => 0)) * 1e6);
  const [dead, live] = [1, 2].map(() => startScript(parkAndStay, guard));
  await Promise.all([dead.next(), live.next()]);
  await dead.kill();
  take(guard);
  const pids = readdirSync(parked).map((name) => ownerIn(join(parked, name)).pid);
  expect(new Set(pids)).toEqual(new Set([live.pid, process.pid]));
});

// What killed writers leave is swept, and what live ones are using is not.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { files, guardOf, guardedFiles, state } from "../../stress/files.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import {
  NEW_PID_NAMESPACE,
  UNUSED_PID,
  backdate,
  canRun,
  hostFolder,
  isWindows,
  namesUnder,
  plantGuard,
  startScript,
} from "./support.mjs";

const HOUR_MS = 3_600_000;

function plant(path, ageMs, make = (at) => writeFileSync(at, "{")) {
  mkdirSync(dirname(path), { recursive: true });
  make(path);
  backdate(path, ageMs);
  return path;
}

test.each(files)("a write of $name sweeps only the temporary files of dead processes", async (file) => {
  const folder = scratchFolder();
  const base = file.base(folder);
  const dead = [
    plant(`${base}.${UNUSED_PID}.${randomUUID()}.tmp`, 0),
    plant(`${base}.${UNUSED_PID}.${Date.now()}.0.tmp`, 0),
    plant(`${base}.${process.pid}.${Date.now()}.${randomUUID()}.tmp`, 2 * HOUR_MS),
  ];
  const kept = [
    plant(`${base}.${process.pid}.${randomUUID()}.tmp`, 0),
    plant(`${base}.20261231.tmp`, 2 * HOUR_MS),
    plant(`${base}.20261231.2.tmp`, 2 * HOUR_MS),
    plant(`${base}.${UNUSED_PID}.${randomUUID()}.tmp`, 2 * HOUR_MS, mkdirSync),
    plant(`${base}.backup.tmp`, 2 * HOUR_MS),
    plant(`${base}.${UNUSED_PID}.bak`, 2 * HOUR_MS),
    plant(`${base}x.${UNUSED_PID}.${randomUUID()}.tmp`, 2 * HOUR_MS),
  ];
  await file.write(folder, "new");
  expect([...dead, ...kept].filter(existsSync)).toEqual(kept);
});

test.each(guardedFiles)("a write of $name sweeps only dead leftovers of its guard", async (file) => {
  const folder = scratchFolder();
  const guard = guardOf(file, folder);
  const owned = (suffix, pid, ageMs = 0) => plant(guard + suffix, ageMs, (at) => plantGuard(at, { pid }));
  const dead = [
    owned(".staged.dead", UNUSED_PID),
    owned(".released.dead", UNUSED_PID),
    owned(".recovery.staged.dead", UNUSED_PID),
    owned(`.stale.${UNUSED_PID}.a`, UNUSED_PID),
    plant(`${guard}.staged.old`, HOUR_MS + 60_000, mkdirSync),
  ];
  const kept = [
    owned(".staged.live", process.pid, 2 * HOUR_MS),
    plant(`${guard}.staged.notes`, 2 * HOUR_MS),
    plant(`${guard}.stale.${UNUSED_PID}.notes`, 2 * HOUR_MS),
    owned(".backup", UNUSED_PID, 2 * HOUR_MS),
    plant(`${guard}.staged.fresh`, 0, mkdirSync),
  ];
  await file.write(folder, "new");
  expect([...dead, ...kept].filter(existsSync)).toEqual(kept);
});

describe("a writer between its write and its rename", () => {
  async function stallWriter(folder) {
    const stall = ({ locks, say, block }, path) =>
      locks.mutateTelegramRuntimeStateSection(path, "a", "runtime", () => ({ value: "never", result: 1 }), {
        isCurrent: () => true,
        publishRename: () => block(say(0) * 1e6),
      });
    const writer = startScript(stall, state.path(folder));
    await writer.next();
    return writer;
  }

  test("that is killed leaves nothing after the next write", async () => {
    const folder = scratchFolder();
    await (await stallWriter(folder)).kill();
    expect(namesUnder(folder).some((name) => name.endsWith(".tmp"))).toBe(true);
    await state.write(folder, "next");
    expect(namesUnder(folder)).toEqual(["runtime", "state.json"]);
    expect(readFileSync(state.path(folder), "utf8")).not.toContain("never");
  });

  test.runIf(canRun(NEW_PID_NAMESPACE))("keeps its file from a sweeper that cannot see its PID", async () => {
    const folder = scratchFolder();
    await stallWriter(folder);
    const before = namesUnder(folder);
    const bait = plant(`${state.base(folder)}.${UNUSED_PID}.${randomUUID()}.tmp`, 0);
    // This write takes no guard, and sweeps the same names.
    const sweep = ({ locks, fs }, base) => (locks.writeLocks(base, {}), fs.rmSync(base));
    await startScript(sweep, state.base(folder), NEW_PID_NAMESPACE).ended;
    expect(existsSync(bait)).toBe(false);
    expect(namesUnder(folder)).toEqual(before);
  });
});

test.skipIf(isWindows).each([0, 1, 2, 3, 4, 5, 6])(
  "with %i descriptors free, nothing is left behind",
  async (free) => {
    const write = ({ fs, locks, say }, [folders, spare]) => {
      const ctx = { cwd: "/srv/app" };
      const storages = folders.flatMap((it) => [
        { locksPath: `${it}/owners.json` },
        { statePath: `${it}/state.json` },
      ]);
      const leases = storages.map((storage) => locks.createTelegramLockRuntime(storage));
      const hoard = [];
      try {
        for (;;) hoard.push(fs.openSync("/dev/null"));
      } catch {
        hoard.slice(0, spare).forEach((descriptor) => fs.closeSync(descriptor));
      }
      const failures = new Set();
      for (const lease of [...leases, ...leases, ...leases]) {
        try {
          if (!lease.acquire(ctx).ok || !lease.refresh(ctx)) failures.add("lost");
        } catch (error) {
          failures.add(error.code);
        }
      }
      say([...failures]);
    };
    const folders = [scratchFolder(), hostFolder()];
    const writer = startScript(write, [folders, free], ["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh"]);
    expect(await writer.next()).toEqual(free === 0 ? ["EMFILE"] : []);
    expect(folders.flatMap(namesUnder).filter((name) => /transaction|\.tmp$/.test(name))).toEqual([]);
  },
);

test.skipIf(isWindows)("two free descriptors are enough for a run of persists", async () => {
  const persist = async ({ fs, locks, say }, path) => {
    const store = locks.createTelegramTopicTargetStore({ path });
    await store.persist();
    const hoard = [];
    try {
      for (;;) hoard.push(fs.openSync("/dev/null"));
    } catch {
      hoard.slice(0, 2).forEach((descriptor) => fs.closeSync(descriptor));
    }
    for (let revision = 0; revision < 20; revision++) {
      store.setStatusSnapshot({ runtime: { revision } });
      await store.persist();
    }
    say(JSON.parse(fs.readFileSync(path)).runtime);
  };
  const path = `${scratchFolder()}/state.json`;
  const writer = startScript(persist, path, ["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh"]);
  expect(await writer.next()).toEqual({ revision: 19 });
});

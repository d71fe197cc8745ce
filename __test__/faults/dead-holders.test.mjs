// A guard must yield when its holder is dead, and only then.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { withTelegramFileTransaction } from "pi-telegram-native/locks";
import { resolveProcessBirthIdentity } from "pi-telegram-native/owner-lock";
import { describe, expect, test } from "vitest";
import { guardOf, guardedFiles } from "../../stress/files.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import {
  BEFORE_BOOT_MS,
  NEW_PID_NAMESPACE,
  TIMED_OUT,
  UNREAPED,
  UNUSED_PID,
  backdate,
  canRun,
  contend,
  isLinux,
  isWindows,
  killIntoZombie,
  namesUnder,
  ownerIn,
  plantGuard,
  startHolder,
  startScript,
  startSleeper,
  take,
} from "./support.mjs";

const hasNamespaces = canRun(NEW_PID_NAMESPACE);
const newGuard = () => join(scratchFolder(), "guard");

function expectLeftAlone(guard) {
  const before = namesUnder(dirname(guard));
  expect(() => take(guard)).toThrow(TIMED_OUT);
  expect(namesUnder(dirname(guard))).toEqual(before);
}

describe.each(guardedFiles)("$name is written", (file) => {
  /** `leave` makes the guard, and a write must then get past it. */
  const past = (leave) => async () => {
    const folder = scratchFolder();
    const guard = guardOf(file, folder);
    mkdirSync(dirname(guard), { recursive: true });
    await leave(guard);
    expect(existsSync(guard)).toBe(true);
    await file.write(folder, "got through");
    expect(readFileSync(file.path(folder), "utf8")).toContain("got through");
    expect(namesUnder(folder).filter((name) => name.includes(".transaction"))).toEqual([]);
  };

  test(
    "past a killed addon whose PID is now this process's",
    past(async (guard) => {
      await (await startHolder(guard)).kill();
      plantGuard(guard, { ...ownerIn(guard), pid: process.pid });
    }),
  );

  test(
    "past a TypeScript holder from before this process got its PID",
    past((guard) => plantGuard(guard, { pid: process.pid, acquiredAtMs: performance.timeOrigin - 60_000 })),
  );

  test.runIf(isLinux)(
    "past an addon that is a zombie",
    past(async (guard) => {
      await startHolder(guard, UNREAPED);
      await killIntoZombie(ownerIn(guard).pid);
    }),
  );

  test.runIf(isLinux)(
    "past a TypeScript holder that is a zombie",
    past(async (guard) => {
      const { pid } = await startSleeper(UNREAPED);
      plantGuard(guard, { pid });
      expectLeftAlone(guard);
      await killIntoZombie(pid);
    }),
  );

  test.runIf(hasNamespaces)(
    "past an addon in another PID namespace, once that has died",
    past(async (guard) => {
      const holder = await startHolder(guard, NEW_PID_NAMESPACE);
      expect(ownerIn(guard).pid).toBe(1);
      expectLeftAlone(guard);
      await holder.kill();
    }),
  );

  test(
    "past an empty guard from before this boot",
    past((guard) => (mkdirSync(guard), backdate(guard, BEFORE_BOOT_MS))),
  );

  test(
    "past an empty guard that is stamped in the future",
    past((guard) => (mkdirSync(guard), backdate(guard, -BEFORE_BOOT_MS))),
  );

  test.each([
    ["an empty", ""],
    ["a zeroed", "\0".repeat(90)],
  ])("past %s owner file from before this boot", (_, contents) =>
    past((guard) => {
      const ownerFile = plantGuard(guard);
      writeFileSync(ownerFile, contents);
      expectLeftAlone(guard);
      backdate(ownerFile, BEFORE_BOOT_MS);
    })(),
  );

  test.each([".DS_Store", "Thumbs.db", "._owner.json"])(
    "past a dead holder's guard with %s in it",
    (litter) => past((guard) => (plantGuard(guard), writeFileSync(join(guard, litter), "x")))(),
  );
});

describe("a live holder keeps its guard", () => {
  test("when it is this process, as a TypeScript copy", () => {
    const guard = newGuard();
    plantGuard(guard, { pid: process.pid });
    expectLeftAlone(guard);
  });

  test("when it is an addon and the clock has stepped years ahead", async () => {
    const guard = newGuard();
    await startHolder(guard);
    backdate(plantGuard(guard, { ...ownerIn(guard), acquiredAtMs: 1 }), BEFORE_BOOT_MS);
    backdate(guard, BEFORE_BOOT_MS);
    expectLeftAlone(guard);
  });

  test("when it is TypeScript and the clock has stepped, if it lets go within the wait", async () => {
    const guard = newGuard();
    const holder = startScript(({ fs, say, block }, path) => {
      say(process.pid);
      while (!fs.existsSync(`${path}.waiting`)) block(1);
      block(100);
      say(fs.existsSync(`${path}/owner.live.json`));
      fs.renameSync(path, `${path}.done`);
    }, guard);
    plantGuard(guard, { pid: await holder.next(), acquiredAtMs: 1, generation: "live" });
    writeFileSync(`${guard}.waiting`, "");
    expect(take(guard, { attempts: 2000, retryDelayMs: 25 })).toBe("taken");
    expect(await holder.next()).toBe(true);
  });

  test("when it seems younger than its guard, and the wait is a single look", () => {
    const guard = newGuard();
    plantGuard(guard, { pid: process.pid, acquiredAtMs: 1 });
    expect(() => take(guard, { attempts: 1 })).toThrow(TIMED_OUT);
    expect(take(guard)).toBe("taken");
  });

  test("when a file manager has littered it, and still releases it", () => {
    const guard = newGuard();
    withTelegramFileTransaction(guard, () => writeFileSync(join(guard, ".DS_Store"), "x"));
    expect(namesUnder(dirname(guard))).toEqual([]);
    plantGuard(guard, { pid: process.pid });
    writeFileSync(join(guard, ".DS_Store"), "x");
    expectLeftAlone(guard);
  });

  test.runIf(hasNamespaces)("from a contender in a PID namespace that cannot see it", async () => {
    const guard = newGuard();
    const holder = await startHolder(guard);
    expect(await contend(guard, NEW_PID_NAMESPACE)).toMatch(TIMED_OUT);
    await holder.kill();
    expect(await contend(guard, NEW_PID_NAMESPACE)).toBe("taken");
  });
});

describe("where there is no kernel lock, process birth decides", () => {
  function plantWithoutLock(fields) {
    const guard = newGuard();
    const ours = withTelegramFileTransaction(guard, () => ownerIn(guard));
    plantGuard(guard, { ...ours, kernelLock: false, acquiredAtMs: 1, ...fields });
    return guard;
  }

  test("the same birth is alive, however old the guard", () => expectLeftAlone(plantWithoutLock()));

  test("another birth under that PID is dead", async () => {
    const ownerBirthIdentity = resolveProcessBirthIdentity((await startSleeper()).pid);
    expect(take(plantWithoutLock({ ownerBirthIdentity }), { attempts: 1 })).toBe("taken");
  });

  test("the same birth is alive, even if the lock that it took seems free", () =>
    expectLeftAlone(plantWithoutLock({ kernelLock: true })));

  test.runIf(isLinux)("another boot is dead", () => {
    expect(take(plantWithoutLock({ bootId: randomUUID() }), { attempts: 1 })).toBe("taken");
  });

  test.runIf(isLinux).each([
    ["PID namespace", { pidNamespace: "pid:[1]" }],
    ["kernel", { bootId: "another" }],
  ])("another %s is given one whole wait, if the PID is unused here", (_, place) => {
    const guard = plantWithoutLock({ ...place, pid: UNUSED_PID, acquiredAtMs: Date.now() });
    expectLeftAlone(guard);
    expect(withTelegramFileTransaction(guard, () => "taken")).toBe("taken");
  });
});

describe("a recovery that was cut short", () => {
  test.runIf(hasNamespaces)("in another PID namespace holds while it lives, and no longer", async () => {
    const guard = newGuard();
    plantGuard(guard);
    const stallAfterClaim = ({ fs, locks, say, block }, path) => {
      const recoveryRename = (from, to) => (fs.renameSync(from, to), block(say(0) * 1e6));
      locks.withTelegramFileTransaction(path, () => {}, { recoveryRename });
    };
    const reclaimer = startScript(stallAfterClaim, guard, NEW_PID_NAMESPACE);
    await reclaimer.next();
    expectLeftAlone(guard);
    await reclaimer.kill();
    expect(take(guard)).toBe("taken");
  });

  test("by TypeScript holds while that process lives, and no longer", async () => {
    const guard = newGuard();
    const peer = await startSleeper();
    renameSync(plantGuard(guard), join(guard, `owner.reclaim.${peer.pid}.${randomUUID()}.json`));
    expectLeftAlone(guard);
    await peer.kill();
    expect(take(guard)).toBe("taken");
  });
});

describe("a guard of a shape that is not known is left alone", () => {
  test.each([
    ["a fresh empty folder", "x.transaction", mkdirSync, 0],
    ["an old empty folder of some other name", "photos", mkdirSync, BEFORE_BOOT_MS],
    ["an old empty file", "x.transaction", (path) => writeFileSync(path, ""), BEFORE_BOOT_MS],
  ])("%s", (_, name, make, ageMs) => {
    const guard = join(scratchFolder(), name);
    make(guard);
    backdate(guard, ageMs);
    expectLeftAlone(guard);
  });

  test.each([
    ["an unknown file", (guard, file) => renameSync(file, join(guard, "barrier"))],
    ["an unknown file beside a dead owner", (guard) => writeFileSync(join(guard, "barrier"), "")],
    ["two dead owners", (guard) => plantGuard(guard)],
    ["an owner that is not JSON", (_, file) => writeFileSync(file, "{")],
    [
      "an owner under another generation's name",
      (guard, file) => renameSync(file, join(guard, "owner.x.json")),
    ],
    ["an owner of a megabyte", (_, file) => writeFileSync(file, readFileSync(file, "utf8").padEnd(1 << 20))],
  ])("%s, even from before this boot", (_, reshape) => {
    const guard = newGuard();
    reshape(guard, plantGuard(guard));
    for (const name of [...namesUnder(guard), "."]) backdate(join(guard, name), BEFORE_BOOT_MS);
    expectLeftAlone(guard);
  });

  test.skipIf(isWindows)("a link to a dead holder's guard", () => {
    const guard = newGuard();
    plantGuard(`${guard}-target`);
    symlinkSync(`${guard}-target`, guard);
    expectLeftAlone(guard);
    rmSync(guard);
    expect(take(guard)).toBe("taken");
  });
});

// Wherever pi-telegram's guard works, ours does, with one holder at a time.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { guardOf, owners } from "../../stress/files.mjs";
import { VOLUMES, emulate } from "../../stress/volumes.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import {
  NEW_PID_NAMESPACE,
  TIMED_OUT,
  canRun,
  contend,
  hostFolder,
  isLinux,
  isWindows,
  namesUnder,
  ownerIn,
  plantGuard,
  startHolder,
  startScript,
} from "./support.mjs";

const hasNamespaces = canRun(NEW_PID_NAMESPACE);
const A_MINUTE_MS = 60_000;

/** The command prefix that puts a process on the volume. */
const on = (volume) => ["env", ...Object.entries(emulate(volume, scratchFolder())).map((it) => it.join("="))];

describe.runIf(isLinux).each(VOLUMES)("on a volume of the kind %s", (volume) => {
  const hasLocks = volume === "locks-follow-access";

  test("three processes count without losing an update, and leave no guard", async () => {
    const [prefix, folder] = [on(volume), hostFolder()];
    const counter = join(folder, "counter");
    writeFileSync(counter, "0");
    const count = ({ fs, locks, block }, path) => {
      const increment = () => {
        const seen = Number(fs.readFileSync(path, "utf8"));
        block(1);
        fs.writeFileSync(path, `${seen + 1}`);
      };
      for (let turn = 0; turn < 100; turn++)
        locks.withTelegramFileTransaction(`${path}.transaction`, increment);
    };
    await Promise.all([1, 2, 3].map(() => startScript(count, counter, prefix).ended));
    expect([readFileSync(counter, "utf8"), namesUnder(folder)]).toEqual(["300", ["counter"]]);
  });

  test("a holder keeps its guard, however old, until it is killed", async () => {
    const [prefix, guard] = [on(volume), join(scratchFolder(), "guard")];
    const holder = await startHolder(guard, prefix, A_MINUTE_MS);
    expect(ownerIn(guard).kernelLock).toBe(hasLocks);
    expect(await contend(guard, prefix)).toMatch(TIMED_OUT);
    await holder.kill();
    expect(await contend(guard, prefix, { attempts: 1 })).toBe("taken");
  });

  test.runIf(hasNamespaces)(
    "a container's holder is waited for, and its guard does not outlive it",
    async () => {
      const [prefix, guard] = [on(volume), join(scratchFolder(), "guard")];
      const holder = await startHolder(guard, [...NEW_PID_NAMESPACE, ...prefix]);
      expect(await contend(guard, prefix)).toMatch(TIMED_OUT);
      await holder.kill();
      // Its PID is 1, which is in use here too, so without a lock only the guard's age can tell.
      if (!hasLocks) plantGuard(guard, { ...ownerIn(guard), acquiredAtMs: Date.now() - A_MINUTE_MS });
      expect(await contend(guard, prefix)).toBe("taken");
    },
  );
});

test.runIf(isLinux)(
  "a live holder keeps its guard from a process to which every lock seems free",
  async () => {
    const [prefix, guard] = [on("grants-every-lock"), join(scratchFolder(), "guard")];
    await startHolder(guard);
    expect(await contend(guard, prefix)).toMatch(TIMED_OUT);
    if (hasNamespaces) expect(await contend(guard, [...NEW_PID_NAMESPACE, ...prefix])).toMatch(TIMED_OUT);
  },
);

test.runIf(hasNamespaces)(
  "a hidden process keeps a guard of this boot, and not one from before it",
  async () => {
    // With the outer /proc, nothing can be learnt of PID 1 but that it exists.
    const hidden = NEW_PID_NAMESPACE.filter((flag) => flag !== "--mount-proc");
    const [recent, old] = ["recent", "old"].map((name) => join(scratchFolder(), name));
    plantGuard(recent, { pid: 1 });
    plantGuard(old, { pid: 1, acquiredAtMs: 1 });
    expect(await contend(recent, hidden)).toMatch(TIMED_OUT);
    expect(await contend(old, hidden)).toBe("taken");
  },
);

test.skipIf(isWindows)("agent folders that link to one owners.json exclude each other", async () => {
  const [shared, first, second] = ["shared", "first", "second"].map((name) => join(scratchFolder(), name));
  for (const folder of [shared, first, second]) mkdirSync(folder);
  for (const folder of [first, second]) symlinkSync(owners.path(shared), owners.path(folder));
  const stallInCommit = ({ locks, say, block }, locksPath) => {
    const lease = locks.createTelegramLockRuntime({ locksPath });
    lease.acquire({ cwd: "/first" });
    lease.commitIfOwned(() => block(say(0) * 1e6));
  };
  const writer = startScript(stallInCommit, owners.path(first));
  await writer.next();
  // An unswapped peer in the same agent folder knows only this guard.
  expect(ownerIn(guardOf(owners, first)).pid).toBe(writer.pid);
  await expect(owners.write(second, "/second")).rejects.toThrow(TIMED_OUT);
  await writer.kill();
  await owners.write(second, "/second");
  expect(readFileSync(owners.path(shared), "utf8")).toContain("/second");
});

// FIFOs, files past the limits, a full disk and other encodings, on every file.
import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as native from "pi-telegram-native";
import { describe, expect, test } from "vitest";
import { files, guardOf, guardedFiles, owners, recovery, state, threads } from "../../stress/files.mjs";
import { cheapInputs, tryInput } from "../../stress/limits.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import { canRun, isLinux, isWindows, namesUnder, plantGuard, startScript, take } from "./support.mjs";

function makeFifo(path) {
  mkdirSync(dirname(path), { recursive: true });
  execFileSync("mkfifo", ["-m", "600", path]);
  return path;
}

describe.skipIf(isWindows)("a FIFO", () => {
  test.each(files)("at $name fails a write by name, and leaves no guard", async (file) => {
    const folder = scratchFolder();
    const path = makeFifo(file.path(folder));
    await expect(file.write(folder, "new")).rejects.toThrow(path);
    expect(lstatSync(path).isFIFO()).toBe(true);
    expect(namesUnder(folder).filter((name) => name !== "runtime")).toEqual([file.name]);
  });

  test.each(guardedFiles)(
    "at the guard of $name, or as its owner file, fails a write by name",
    async (file) => {
      const folder = scratchFolder();
      const guard = makeFifo(guardOf(file, folder));
      await expect(file.write(folder, "new")).rejects.toThrow(`Not a regular file: ${guard}`);
      rmSync(guard);
      const ownerFile = makeFifo(join(guard, "owner.a.json"));
      await expect(file.write(folder, "new")).rejects.toThrow(`Not a regular file: ${ownerFile}`);
    },
  );

  test("at the helper guard of a single-file guard is named in the timeout", () => {
    const guard = plantGuard(join(scratchFolder(), "guard"), {}, "single file");
    makeFifo(`${guard}.recovery`);
    expect(() => take(guard)).toThrow(`Not a regular file: ${guard}.recovery`);
  });

  test("stops no reader", async () => {
    const folder = scratchFolder();
    const [locksPath, statePath, notes] = [owners, state, recovery].map((it) => makeFifo(it.path(folder)));
    expect(native.readLocks(locksPath)).toEqual({});
    expect(() => native.readTelegramRuntimeState(statePath)).toThrow(statePath);
    for (const storage of [{ locksPath }, { statePath }]) {
      expect(native.createTelegramLockRuntime(storage).owns()).toBe(false);
    }
    await expect(
      native.createTelegramTopicTargetStore({ path: threads.path(folder) }).load(),
    ).rejects.toThrow(notes);
  });

  test.each(files)("under the name of a temporary file of $name stays, and stops no write", async (file) => {
    const folder = scratchFolder();
    const fifo = makeFifo(`${file.base(folder)}.2147483632.${crypto.randomUUID()}.tmp`);
    await file.write(folder, "new");
    expect(lstatSync(fifo).isFIFO()).toBe(true);
  });
});

describe.runIf(isLinux).each(files)("$name, with memory capped,", (file) => {
  test.each(cheapInputs)("is $expected at $name", (input) => {
    expect(tryInput(scratchFolder(), file, input).outcome).toBe(input.expected);
  });
});

test("a value past a limit is never written, since it could not be read back", async () => {
  const folder = scratchFolder();
  const deep = JSON.parse("[".repeat(129) + "]".repeat(129));
  expect(() => native.writeLocks(owners.path(folder), { deep })).toThrow(RangeError);
  await expect(state.write(folder, deep)).rejects.toThrow(RangeError);
  await expect(state.write(folder, "x".repeat(64 << 20))).rejects.toThrow(RangeError);
  expect(namesUnder(folder)).toEqual(["runtime"]);
});

test.each([owners, state])(
  "the deepest $name is safe in a worker whose stack is nearly full",
  async (file) => {
    const path = file.path(scratchFolder());
    const levels = 128 - file.depth;
    writeFileSync(path, file.around(`${'{"a":'.repeat(levels)}0${"}".repeat(levels)}`), { mode: 0o600 });
    const inWorker = (storage) => {
      const lease = require("pi-telegram-native/locks").createTelegramLockRuntime(storage);
      const descend = () => {
        try {
          return descend();
        } catch {
          return lease.acquire({ cwd: "/" }).ok;
        }
      };
      require("node:worker_threads").parentPort.postMessage(descend());
    };
    const source = `(${inWorker})(${JSON.stringify({ [file === state ? "statePath" : "locksPath"]: path })})`;
    const run = ({ Worker, say }, code) => new Worker(code, { eval: true, execArgv: [] }).on("message", say);
    expect(await startScript(run, source).next()).toBe(true);
  },
);

/** The mount is private to the command, and goes with it. */
const MOUNT_AND_RUN = 'mount -t tmpfs -o size=256k tmpfs "$0" && exec "$@"';
const onSmallDisk = (folder) => ["unshare", "-r", "--mount", "sh", "-c", MOUNT_AND_RUN, folder];
const canMount = canRun(onSmallDisk("/dev/shm"));

describe.runIf(canMount).each(files)("$name", (file) => {
  async function fillAndWrite({ fs, files: all, say }, { folder, name, spareBytes }) {
    const kind = all.find((each) => each.name === name);
    const look = () => [
      fs.readFileSync(kind.path(folder), "utf8"),
      fs.readdirSync(folder, { recursive: true }),
    ];
    await kind.write(folder, "old");
    const { bavail, bsize } = fs.statfsSync(folder);
    fs.writeFileSync(`${folder}/filler`, Buffer.alloc(bavail * bsize - spareBytes));
    say(look());
    for (let tries = 0; tries < 3; tries++)
      say(await kind.write(folder, "new".repeat(30_000)).catch((it) => it.code));
    say(look());
    fs.rmSync(`${folder}/filler`);
    await kind.write(folder, "later");
    say(look());
  }

  test.each([
    ["full", 0],
    ["that fills in the middle of the write", 16_384],
  ])("on a disk %s stays whole, with nothing beside it", async (_, spareBytes) => {
    const folder = scratchFolder();
    const { next } = startScript(fillAndWrite, { folder, name: file.name, spareBytes }, onSmallDisk(folder));
    const before = await next();
    expect([await next(), await next(), await next()]).toEqual(["ENOSPC", "ENOSPC", "ENOSPC"]);
    expect(await next()).toEqual(before);
    expect((await next())[0]).toContain("later");
  });
});

describe.each(files)("$name, as Windows saves it,", (file) => {
  const text = file.around('"café ✓"').replace(/,/g, ",\r\n");
  const utf16 = Buffer.from(`\uFEFF${text}`, "utf16le");

  async function afterWrite(bytes) {
    const folder = scratchFolder();
    writeFileSync(file.path(folder), bytes, { mode: 0o600 });
    await file.write(folder, "new");
    // Each write has its own time, PID and epoch.
    const varying = /\d{3,}|"(leaderEpoch|pid)": .*/g;
    return [readFileSync(file.path(folder), "utf8").replace(varying, ""), namesUnder(folder)];
  }

  test.each([
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
  ])("in %s is the clean file", async (_, bytes) => {
    expect(await afterWrite(bytes)).toEqual(await afterWrite(text));
  });

  test("in Windows-1252 is refused by name, and stays", async () => {
    const folder = scratchFolder();
    const [path, bytes] = [file.path(folder), Buffer.from(file.around('"café"'), "latin1")];
    writeFileSync(path, bytes, { mode: 0o600 });
    const refusal = `File is not valid UTF-8: ${path}.`;
    await expect(file.write(folder, "new")).rejects.toThrow(refusal);
    if (file === state) expect(() => native.resetDamagedTelegramRuntimeState(path)).toThrow(refusal);
    expect(readFileSync(path)).toEqual(bytes);
  });
});

test("a thread file in UTF-16 gives its records", async () => {
  const folder = scratchFolder();
  const path = threads.path(folder);
  await threads.write(folder, "café ✓");
  writeFileSync(path, `\uFEFF${readFileSync(path, "utf8")}`, "utf16le");
  const store = native.createTelegramTopicTargetStore({ path });
  await store.load();
  expect(store.list()).toMatchObject([{ instanceId: "café ✓", target: { chatId: 1, threadId: 2 } }]);
});

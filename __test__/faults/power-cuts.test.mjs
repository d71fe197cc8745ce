// What a power cut leaves, put there by hand. `npm run stress -- power` cuts it on real file systems.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import * as native from "pi-telegram-native";
import { describe, expect, test } from "vitest";
import { owners, recovery, state, threads } from "../../stress/files.mjs";
import { scratchFolder } from "../support/scratch.mjs";
import { BEFORE_BOOT_MS, backdate, canRun, namesUnder, startScript } from "./support.mjs";

const ALWAYS = { isCurrent: () => true };
const LONG = { timeout: 20_000 };

/** An agent folder, the host's folder in it, and the state's path. */
function host() {
  const agent = scratchFolder();
  const folder = join(agent, "tmp/pi-telegram");
  const copies = join(agent, "pi-telegram-native/last-good/pi-telegram/state.json");
  return { agent, folder, copies, path: state.path(folder) };
}

const set = (path, section, value) =>
  native.mutateTelegramRuntimeStateSection(path, "default", section, () => ({ value, result: true }), ALWAYS);
const sections = (path) => native.readTelegramRuntimeState(path).profiles.default;

const RUINS = {
  empty: () => "",
  "all zeros": (bytes) => Buffer.alloc(bytes.length),
  "cut short": (bytes) => bytes.subarray(0, bytes.length >> 1),
  "missing a block": (bytes) => bytes.fill(0, 20, 40),
};

function cutPower(path, ruin = RUINS.empty, ageMs = BEFORE_BOOT_MS) {
  fs.writeFileSync(path, ruin(fs.readFileSync(path)));
  backdate(path, ageMs);
}

/** As pi-telegram writes, with no flush and no copy. */
function writeUnswapped(path, profile) {
  fs.writeFileSync(`${path}.new`, JSON.stringify({ version: 2, profiles: { default: profile } }), {
    mode: 0o600,
  });
  fs.renameSync(`${path}.new`, path);
}

/** The text of the one flushed copy, or nothing while it is being renewed. */
function copyIn(copies) {
  const names = fs.readdirSync(copies).filter((name) => /^\d/.test(name));
  return names.length === 2 ? fs.readFileSync(join(copies, `${parseInt(names[0])}.json`), "utf8") : "";
}

describe.each(Object.entries(RUINS))("a file from before this boot that is %s", (_, ruin) => {
  test("gives back the Workspace, and a reset mends the file", () => {
    const { path } = host();
    set(path, "workspace", { topic: 41 });
    set(path, "admission", { open: true });
    cutPower(path, ruin);
    expect(sections(path).workspace).toEqual({ topic: 41 });
    expect(native.resetDamagedTelegramRuntimeState(path)).toBe(false);
    expect(JSON.parse(fs.readFileSync(path, "utf8")).profiles.default.workspace).toEqual({ topic: 41 });
  });

  test("gives back the threads, and a persist mends the file", async () => {
    const { folder } = host();
    const path = threads.path(folder);
    await threads.write(folder, "saved");
    cutPower(path, ruin);
    const store = native.createTelegramTopicTargetStore({ path });
    await store.load();
    expect(store.list()).toMatchObject([{ instanceId: "saved" }]);
    await store.persist();
    expect(JSON.parse(fs.readFileSync(path, "utf8")).threads).toMatchObject([{ instanceId: "saved" }]);
  });

  test("gives back a journal's path", () => {
    const locksPath = owners.path(host().folder);
    native.writeLocks(locksPath, { default: { journalPath: "/srv/inbox.json" } });
    cutPower(locksPath, ruin);
    expect(native.createTelegramLockRuntime({ locksPath }).acquire({ cwd: "/" }).ok).toBe(true);
    expect(JSON.parse(fs.readFileSync(locksPath, "utf8")).default.journalPath).toBe("/srv/inbox.json");
  });
});

test("a torn file's bytes are kept, since it could be a careless edit", () => {
  const { folder, path } = host();
  set(path, "workspace", 1);
  cutPower(path, RUINS["cut short"]);
  const torn = fs.readFileSync(path);
  set(path, "admission", 1);
  expect(fs.readFileSync(`${state.base(folder)}.damaged-1`)).toEqual(torn);
});

test("a state that has kept its temporary name as a second one is not damaged", () => {
  const { folder, path } = host();
  set(path, "workspace", 1);
  fs.linkSync(path, `${state.base(folder)}.1.${crypto.randomUUID()}.tmp`);
  expect(native.resetDamagedTelegramRuntimeState(path)).toBe(false);
  expect([sections(path), fs.statSync(path).nlink]).toEqual([{ workspace: 1 }, 1]);
});

test("a file dated in the future is from a boot before the clock was lost", () => {
  const { path } = host();
  set(path, "workspace", 1);
  cutPower(path, RUINS.empty, -3_600_000);
  expect(sections(path)).toEqual({ workspace: 1 });
});

describe("in the background the copy catches up with", () => {
  test("the admission section", async () => {
    const { path, copies } = host();
    set(path, "workspace", 1);
    set(path, "admission", "deleted topic 41");
    await expect.poll(() => copyIn(copies), LONG).toContain("deleted topic 41");
    cutPower(path);
    expect(sections(path)).toEqual({ workspace: 1, admission: "deleted topic 41" });
  });

  test("a write of an unswapped peer that the addon has only read", async () => {
    const { folder, path, copies } = host();
    fs.mkdirSync(folder, { recursive: true });
    writeUnswapped(path, { workspace: "the peer's" });
    sections(path);
    await expect.poll(() => copyIn(copies), LONG).toContain("the peer's");
    cutPower(path);
    expect(sections(path)).toEqual({ workspace: "the peer's" });
  });

  test("a deletion, so that a later file's ruin brings nothing back", async () => {
    const { path, copies } = host();
    set(path, "workspace", 1);
    fs.rmSync(path);
    expect(sections(path)).toBeUndefined();
    await expect.poll(() => copyIn(copies), LONG).toBe("null\n");
    writeUnswapped(path, { runtime: 1 });
    cutPower(path);
    expect(sections(path)).toBeUndefined();
  });
});

test("a state with a malformed lease does not replace the copy", () => {
  const { path, copies } = host();
  set(path, "workspace", { topic: 41 });
  writeUnswapped(path, { transport: { pid: "4242" }, workspace: { topic: 41 } });
  set(path, "workspace", { topic: 42 });
  expect(JSON.parse(copyIn(copies)).profiles.default).toEqual({ workspace: { topic: 41 } });
});

test("a write on top of a peer's newer data does not fall back on the older copy", () => {
  const { path } = host();
  set(path, "workspace", "ours");
  writeUnswapped(path, { workspace: "the peer's" });
  set(path, "admission", 1);
  cutPower(path);
  expect(sections(path).workspace).toBe("the peer's");
});

test("a file that is deleted and made again does not get its old data back", () => {
  const { path } = host();
  set(path, "workspace", 1);
  fs.rmSync(path);
  set(path, "admission", 1);
  cutPower(path);
  expect(sections(path)?.workspace).toBeUndefined();
});

test.each([
  ["blank since this boot", RUINS.empty, 0],
  ["old, and not what a cut leaves", () => "{nonsense}", BEFORE_BOOT_MS],
])("a state that is %s is reset for good, and its copy is set aside", (_, ruin, ageMs) => {
  const { path, copies } = host();
  set(path, "workspace", "before");
  cutPower(path, ruin, ageMs);
  expect(native.resetDamagedTelegramRuntimeState(path)).toBe(true);
  cutPower(path);
  expect(sections(path)).toBeUndefined();
  expect(fs.readFileSync(join(copies, "set-aside.json"), "utf8")).toContain("before");
});

test("data that an unswapped process reset after the cut is set aside", () => {
  const { path, copies } = host();
  set(path, "workspace", "before");
  for (const name of fs.readdirSync(copies)) backdate(join(copies, name), BEFORE_BOOT_MS);
  writeUnswapped(path, { workspace: "afresh" });
  set(path, "workspace", "later");
  set(path, "workspace", "later still");
  expect(fs.readFileSync(join(copies, "before-boot.json"), "utf8")).toContain("before");
});

test.runIf(process.getuid)("there is one copy, and it is private", () => {
  const { agent, path, copies } = host();
  for (let count = 0; count < 20; count++) set(path, "workspace", count);
  expect(fs.readdirSync(copies).filter((name) => name.endsWith(".json"))).toEqual(["20.json"]);
  const own = join(agent, "pi-telegram-native");
  expect(["", ...namesUnder(own)].filter((name) => fs.statSync(join(own, name)).mode & 0o077)).toEqual([]);
});

test.runIf(process.getuid?.() === 0).each([
  ["no copy where Pi runs as that user", 1000, ["tmp"]],
  ["a copy where Pi runs as root", 0, ["pi-telegram-native", "tmp"]],
])("in a user's agent folder, root leaves %s", (_, user, names) => {
  const { agent, folder, path } = host();
  fs.mkdirSync(folder, { recursive: true });
  fs.chownSync(agent, 1000, 1000);
  fs.chownSync(folder, user, user);
  set(path, "workspace", 1);
  expect(fs.readdirSync(agent).sort()).toEqual(names);
});

describe.runIf(canRun(["strace", "-o", "/dev/null"]))("the kernel", () => {
  async function trace(script, input, ...options) {
    const log = join(scratchFolder(), "trace");
    await startScript(script, input, [
      "strace",
      "-y",
      "-o",
      log,
      "-e",
      "trace=/^(f(data)?sync|rename.*)$",
      ...options,
    ]).ended;
    return fs.readFileSync(log, "utf8");
  }

  test.each([state, threads, recovery])(
    "flushes $name before its rename, and the folder after it",
    async (file) => {
      const { folder } = host();
      const write = ({ files }, input) =>
        files.find((it) => it.name === input.name).write(input.folder, "new");
      const calls = await trace(write, { folder, name: file.name }, "-f");
      expect(calls).toMatch(
        /fsync\(\d+<[^\n]*\.tmp>.*rename\w*\([^\n]*\.tmp".*fsync\(\d+<[^\n]*tmp\/pi-telegram>/s,
      );
    },
  );

  test("flushes nothing on the event loop for leases, heartbeats, admission and status", async () => {
    const { path } = host();
    set(path, "workspace", 1);
    const chat = ({ locks }, statePath) => {
      const lease = locks.createTelegramLockRuntime({ statePath });
      lease.acquire({ cwd: "/" });
      for (const [value, section] of ["admission", "runtime", "admission"].entries()) {
        const reduce = () => ({ value, result: true });
        locks.mutateTelegramRuntimeStateSection(statePath, "default", section, reduce, {
          isCurrent: () => true,
        });
        lease.refresh();
      }
      lease.release();
    };
    const calls = await trace(chat, path);
    expect(calls.match(/\.tmp"/g).length).toBeGreaterThanOrEqual(5);
    expect(calls).not.toContain("sync(");
  });
});

const IN_A_MOUNT_NAMESPACE = ["unshare", "-rm"];

test.runIf(canRun(IN_A_MOUNT_NAMESPACE))(
  "a folder that is mounted in gets no copy, which would not outlive the container",
  () => {
    const { agent, folder, path } = host();
    fs.mkdirSync(folder, { recursive: true });
    const write = `require("pi-telegram-native").mutateTelegramRuntimeStateSection(process.argv[1], "default", "workspace", () => ({ value: 1, result: 0 }), { isCurrent: () => true })`;
    const script = `mount -t tmpfs none "$1" && "$2" -e "$3" "$4" && cat "$4"`;
    const [command, ...flags] = IN_A_MOUNT_NAMESPACE;
    const text = execFileSync(command, [
      ...flags,
      "sh",
      "-c",
      script,
      "sh",
      folder,
      process.execPath,
      write,
      path,
    ]);
    expect(JSON.parse(text).profiles.default.workspace).toBe(1);
    expect(fs.existsSync(join(agent, "pi-telegram-native", "last-good"))).toBe(false);
  },
);

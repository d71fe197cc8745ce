// What doctor says of the state files, and does with them.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { deadPid, isWindows, startScript } from "../support/processes.mjs";
import { expectFixed, expectLeftAlone, expectNoProblem } from "./doctor-support.mjs";
import { createSandbox } from "./support/sandbox.mjs";
import { NEW, OLD, store, thread, threadFile } from "./support/stored.mjs";

const [OWNERS, THREADS, STATE] = [`${OLD}/owners.json`, `${OLD}/state.json`, `${NEW}/state.json`];
const DAMAGED = '{"version": 1, "threads": [{"thr';

const read = (box, name) => fs.readFileSync(join(box.agent, name), "utf8");

/** Has the addon save users' data in the file, in a process that then ends. Returns the file's text. */
async function saveWithAddon(box, name) {
  const save = async ({ locks }, [kind, path, record]) => {
    const journal = { createJournalPath: () => "/inbox.json" };
    if (kind === "owners")
      locks.createTelegramLockRuntime({ locksPath: path, ...journal }).acquire({ cwd: "/" });
    if (kind === "state")
      locks.createTelegramLockRuntime({ statePath: path, ...journal }).acquire({ cwd: "/" });
    if (kind !== "threads") return;
    const threads = locks.createTelegramTopicTargetStore({ path });
    threads.upsert(record);
    await threads.persist();
  };
  const kind = { [OWNERS]: "owners", [THREADS]: "threads", [STATE]: "state" }[name];
  const record = { ...thread("A", 41, "Alder"), profileKey: "manual:pi-41" };
  await startScript(save, [kind, join(box.agent, name), record]).ended;
  return read(box, name);
}

describe.each([
  { kind: "damaged-owners", name: OWNERS, kept: `${OWNERS}.damaged-1`, empty: {} },
  { kind: "damaged-threads", name: THREADS, kept: `${THREADS}.damaged-1`, empty: undefined },
  {
    kind: "damaged-state",
    name: STATE,
    kept: `${NEW}/runtime/state.json.damaged-1`,
    empty: { version: 2, profiles: {} },
  },
])("$kind", ({ kind, name, kept, empty }) => {
  test("is set aside with its bytes, and the step says what that costs", () => {
    const box = createSandbox();
    store(box, { [name]: DAMAGED });
    expect(expectFixed(box, kind).nextStep).toContain("topic");
    expect(read(box, kept)).toBe(DAMAGED);
    expect(fs.existsSync(join(box.agent, name)) ? JSON.parse(read(box, name)) : undefined).toEqual(empty);
  });

  test("gives way to the last good copy", async () => {
    const box = createSandbox();
    const good = await saveWithAddon(box, name);
    store(box, { [name]: DAMAGED });
    expect(expectFixed(box, kind).message).toMatch(/A good copy from .* ago is kept in .*last-good/);
    expect([read(box, name), read(box, kept)]).toEqual([good, DAMAGED]);
  });

  test("by a power cut is written back, for Pi processes without the addon", async () => {
    const box = createSandbox();
    const good = await saveWithAddon(box, name);
    store(box, { [name]: "\0".repeat(good.length) });
    fs.utimesSync(join(box.agent, name), 1000, 1000);
    expectFixed(box, "power-cut");
    expect(read(box, name)).toBe(good);
  });
});

test("the copy from before a reset is named, and is not put back", async () => {
  const box = createSandbox();
  await saveWithAddon(box, STATE);
  store(box, { [STATE]: DAMAGED });
  await startScript(({ locks }, path) => locks.resetDamagedTelegramRuntimeState(path), join(box.agent, STATE))
    .ended;
  expectNoProblem(box);
  const [, copy] = /An earlier copy from .* ago is kept in (.*)/.exec(box.run(["doctor"]).stdout);
  expect(fs.readFileSync(copy, "utf8")).toContain("/inbox.json");
});

test("a damaged thread file is set aside under a live leader too", () => {
  const box = createSandbox();
  store(box, { [THREADS]: DAMAGED, [OWNERS]: { default: { pid: process.pid } } });
  expect(expectFixed(box, "damaged-threads").nextStep).not.toMatch(/quit/i);
});

test.skipIf(isWindows)("a damaged file behind a link is mended, and the link stays", () => {
  const box = createSandbox();
  store(box, { "elsewhere.json": DAMAGED, [`${OLD}/logs.jsonl`]: "" });
  fs.symlinkSync(join(box.agent, "elsewhere.json"), join(box.agent, OWNERS));
  expectFixed(box, "damaged-owners");
  expect([fs.lstatSync(join(box.agent, OWNERS)).isSymbolicLink(), read(box, OWNERS)]).toEqual([true, "{}\n"]);
});

describe.each([
  [OWNERS, { default: { pid: deadPid(), cwd: "/srv/café" } }],
  [THREADS, threadFile(thread("A", 41, "Café"))],
  [STATE, { version: 2, profiles: { café: { runtime: {} } } }],
])("%s", (name, value) => {
  const text = JSON.stringify(value);
  const saved = (bytes) => {
    const box = createSandbox();
    store(box, { [name]: "" });
    fs.writeFileSync(join(box.agent, name), bytes);
    return box;
  };

  test("as PowerShell saves it is no problem", () => {
    expectNoProblem(saved(Buffer.from(`\uFEFF${text}`, "utf16le")));
  });

  test.for([
    ["Windows-1252", Buffer.from(text, "latin1")],
    ["UTF-16 with no byte order mark", Buffer.from(text, "utf16le")],
    ["UTF-32", Buffer.from(Uint32Array.from(`\uFEFF${text}`, (it) => it.codePointAt(0)).buffer)],
  ])("in %s is not taken for damage", ([, bytes]) => {
    expectLeftAlone(saved(bytes), "wrong-encoding");
  });
});

describe("a request for a topic", () => {
  const request = (id, extra) => {
    const owner = { owner: "manual-follower", instanceId: id, profileKey: `manual:${id}` };
    return { id, ...owner, startedAtMs: 1, leaderEpoch: "past", ...extra };
  };
  const leader = { pid: process.pid, leaderEpoch: "present" };
  const harmless = [
    request("in flight", { leaderEpoch: "present" }),
    request("answered", { target: { chatId: 5005, threadId: 43 } }),
    request("expiring", { expiresAtMs: 5 }),
    request("noted"),
  ];
  const notes = {
    noted: {
      instanceId: "noted",
      profileKey: "manual:noted",
      leaderEpoch: "past",
      target: { chatId: 5005, threadId: 44 },
    },
  };

  test.for([
    ["a leader that has gone", request("cut")],
    ["an answer that never came", request("cut", { leaderEpoch: "present", status: "ambiguous" })],
  ])("that was cut off by %s is withdrawn, and all else is kept", ([, cutOff]) => {
    const box = createSandbox();
    const file = {
      ...threadFile(thread("A", 41, "Alder")),
      pendingProvisions: harmless,
      later: [{ member: 1 }],
    };
    store(box, {
      [OWNERS]: { default: leader },
      [THREADS]: { ...file, pendingProvisions: [cutOff, ...harmless] },
      [`${THREADS}.provision-recovery.json`]: notes,
    });
    expect(expectFixed(box, "cut-off-provision").message).toContain("manual:cut");
    expect(JSON.parse(read(box, THREADS))).toEqual(file);
  });

  test("that was cut off in the version-2 state is found, and left to the host", () => {
    const box = createSandbox();
    const workspace = { ...threadFile(), pendingProvisions: [request("cut")] };
    store(box, { [STATE]: { version: 2, profiles: { default: { transport: leader, workspace } } } });
    expectLeftAlone(box, "cut-off-provision");
  });
});

describe("--fix leaves alone", () => {
  const profiles = { default: { transport: { pid: "one" } }, work: { workspace: threadFile() } };

  test.for([
    ["partly-read-threads", { [THREADS]: threadFile(thread("A", 41, "Alder", { status: "parked" })) }],
    ["partly-read-threads", { [THREADS]: threadFile(thread("A", 41, "Alder"), thread("B", 41, "Brook")) }],
    ["newer-file", { [THREADS]: { version: 7 } }],
    ["newer-file", { [STATE]: { version: 3, profiles: {} } }],
    ["malformed-state", { [STATE]: { version: 2, profiles } }],
    ["malformed-state", { [OWNERS]: { default: { pid: "12" } } }],
    ["unreadable", { [OWNERS]: `{"a":${"[".repeat(5000)}${"]".repeat(5000)}}` }],
  ])("%s (%#)", ([kind, files]) => {
    const box = createSandbox();
    store(box, files);
    expectLeftAlone(box, kind);
  });

  test.skipIf(isWindows)("a FIFO, without waiting on it", () => {
    const box = createSandbox();
    fs.mkdirSync(join(box.agent, OLD), { recursive: true });
    execFileSync("mkfifo", [join(box.agent, THREADS)]);
    expectLeftAlone(box, "unreadable");
  });

  test.skipIf(isWindows)("a whole state that others can read", () => {
    const box = createSandbox();
    store(box, { [STATE]: { version: 2, profiles: {} } });
    fs.chmodSync(join(box.agent, STATE), 0o644);
    expectLeftAlone(box, "not-private");
  });
});

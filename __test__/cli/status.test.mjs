import { mkdirSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { canRun, deadPid, NEW_PID_NAMESPACE, startHolder, startScript } from "../support/processes.mjs";
import manifest from "../../package.json" with { type: "json" };
import { binaryIn, createSandbox, snapshot } from "./support/sandbox.mjs";
import { guard, lease, NEW, OLD, SECRET, store, thread, threadFile } from "./support/stored.mjs";

const THREADS = threadFile(thread("B", 42, "Brook"), thread("A", 41, "Alder"));
const LAYOUTS = {
  owners: (alive, dead) => ({
    [`${OLD}/owners.json`]: { default: alive, work: dead, released: { journalPath: "/inbox.json" } },
    [`${OLD}/state.work.json`]: THREADS,
    [`${OLD}/state.work.json.provision-recovery.json`]: {},
  }),
  state: (alive, dead) => ({
    [`${NEW}/state.json`]: {
      version: 2,
      profiles: {
        default: { transport: alive },
        work: { transport: dead, workspace: THREADS },
        released: { transport: { journalPath: "/inbox.json" } },
      },
    },
  }),
};

test.for(Object.keys(LAYOUTS))("shows the leaders and threads of the %s layout, and only reads", (layout) => {
  const box = createSandbox();
  const dead = deadPid();
  store(box, LAYOUTS[layout](lease(process.pid), lease(dead, 90 * 60_000)));
  const before = snapshot(box.home);

  const [found, ...others] = box.status().agents[0].stores;
  const cwd = "/srv/café";
  const common = { status: "active", chatId: 5005 };
  expect(others).toEqual([]);
  expect(found).toMatchObject({ layout, folder: join(box.agent, layout === "owners" ? OLD : NEW) });
  expect(found.profiles).toEqual([
    {
      name: "default",
      leader: { pid: process.pid, cwd, alive: true, heartbeatAgeMs: expect.any(Number) },
      threads: [],
    },
    { name: "released", threads: [] },
    {
      name: "work",
      leader: { pid: dead, cwd, alive: false, heartbeatAgeMs: expect.closeTo(90 * 60_000, -5) },
      threads: [
        { slot: "A", name: "Alder", threadId: 41, owner: "manual:pi-41", ...common },
        { slot: "B", name: "Brook", threadId: 42, owner: "manual:pi-42", ...common },
      ],
    },
  ]);

  const { status, stdout } = box.run(["status"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(new RegExp(`^  work +pid ${dead} +no +1 h ago +/srv/café$`, "m"));
  expect(stdout).toMatch(/^  work +A +Alder +active +5005 +41 +- +manual:pi-41$/m);
  expect(stdout.match(/The leader of .* runs without the addon/g)).toEqual([
    "The leader of default runs without the addon",
  ]);
  expect(snapshot(box.home)).toEqual(before);
});

test("a leader whose PID now belongs to a younger process is not alive", () => {
  const box = createSandbox();
  store(box, { [`${OLD}/owners.json`]: { default: lease(process.pid, 24 * 3600_000) } });
  expect(box.status().agents[0]).toMatchObject({
    stores: [{ profiles: [{ leader: { alive: false } }] }],
    problems: [],
  });
});

test.for([
  { place: "this container", prefix: [], inOtherContainer: false },
  ...(canRun(NEW_PID_NAMESPACE)
    ? [{ place: "another", prefix: NEW_PID_NAMESPACE, inOtherContainer: true }]
    : []),
])(
  "lists a Pi in $place once, as leader and as a thread's owner, until it dies",
  async ({ prefix, inOtherContainer }) => {
    const box = createSandbox();
    const leadAndReload = ({ locks, say, block }, locksPath) => {
      const instanceId = `${process.pid}:${Date.now()}`;
      for (const _ of ["start", "reload"])
        locks.createTelegramLockRuntime({ locksPath, instanceId }).acquire({ cwd: "/" });
      block(say({ pid: process.pid, instanceId }) * 1e6);
    };
    const pi = startScript(leadAndReload, join(box.agent, OLD, "owners.json"), prefix);
    const { pid, instanceId } = await pi.next();
    store(box, { [`${OLD}/state.json`]: threadFile(thread("A", 41, "Alder", { instanceId })) });
    const addonVersion = manifest.version;

    expect(box.status().agents[0]).toMatchObject({
      running: [{ pid, addonVersion, cwd: process.cwd(), inOtherContainer }],
      stores: [
        { profiles: [{ leader: { pid, alive: true, addonVersion }, threads: [{ ownerAlive: true }] }] },
      ],
    });
    const { stdout } = box.run(["status"]);
    expect(stdout).toMatch(new RegExp(`^Running with the addon\n.*\n  ${pid} .* ${addonVersion} `, "m"));
    expect(stdout).not.toContain("without the addon");

    await pi.kill();
    const { running, stores } = box.status().agents[0];
    expect([running, stores[0].profiles[0].leader.alive]).toEqual([[], false]);
    if (!inOtherContainer) expect(stores[0].profiles[0].threads[0].ownerAlive).toBe(false);
  },
);

test.for([`${OLD}/state.json`, `${NEW}/state.json`])(
  "shows a Workspace's threads in %s by their titles",
  (name) => {
    const box = createSandbox();
    const bound = (slot, threadId, names) => ({
      cwd: `/srv/${slot}`,
      slot,
      target: { chatId: 5005, threadId },
      ...names,
    });
    const workspace = {
      ...threadFile(thread("B", 42, "Brook", { manualThreadName: "Billing" })),
      workspaceBindings: [
        bound("B", 42, { threadName: "Brook", displayTitle: "B", manualThreadName: "Billing" }),
        bound("A", 41, { threadName: "Alder", displayTitle: "Shop" }),
        { of: "a later release" },
      ],
    };
    store(box, {
      [name]: name.startsWith(OLD) ? workspace : { version: 2, profiles: { default: { workspace } } },
    });
    const threads = [
      { slot: "A", name: "Shop", status: "dormant", threadId: 41, owner: "cwd:/srv/A" },
      { slot: "B", name: "Billing", status: "active", threadId: 42, owner: "manual:pi-42" },
    ];
    expect(box.status().agents[0]).toMatchObject({ stores: [{ profiles: [{ threads }] }], problems: [] });
  },
);

test("a thread file in the 0.52 folder is not taken for the version-2 state", () => {
  const box = createSandbox();
  store(box, { [`${NEW}/state.json`]: THREADS });
  expect(box.status().agents[0]).toMatchObject({
    stores: [{ layout: "owners", profiles: [{ name: "default", threads: [{}, {}] }] }],
    problems: [],
  });
});

test("shows who holds each guard, and leaves a dead holder's in place", async () => {
  const box = createSandbox();
  const holder = await startHolder(join(box.agent, NEW, "runtime/state.json.transaction"));
  const dead = deadPid();
  store(box, {
    ...guard("telegram.json.transaction", dead),
    ...guard(`${NEW}/sessions/s1/inbox.json.transaction`, process.pid),
    [`${OLD}/owners.json.transaction/barrier`]: "",
  });
  const before = snapshot(box.home);
  expect(box.status().agents[0].guards.map(({ path, holder: who, pid }) => [path, who, pid])).toEqual([
    [join(box.agent, "telegram.json.transaction"), "dead", dead],
    [join(box.agent, OLD, "owners.json.transaction"), "unknown", undefined],
    [join(box.agent, NEW, "runtime/state.json.transaction"), "alive", holder.pid],
    [join(box.agent, NEW, "sessions/s1/inbox.json.transaction"), "alive", process.pid],
  ]);
  expect(box.run(["status"]).stdout).toMatch(
    new RegExp(`pid ${dead} \\(dead\\) .* telegram.json.transaction`),
  );
  expect(snapshot(box.home)).toEqual(before);
});

test("shows real paths when the agent folder is a link", () => {
  const box = createSandbox();
  const root = box.install();
  store(box, { [`${OLD}/owners.json`]: {} });
  symlinkSync(box.agent, join(box.home, "link"), "junction");
  expect(box.status({ env: { PI_CODING_AGENT_DIR: join(box.home, "link") } })).toMatchObject({
    installs: [{ path: root }],
    agents: [{ folder: box.agent, stores: [{ files: [join(box.agent, OLD, "owners.json")] }] }],
  });
});

test("says so when there is nothing, and creates nothing", () => {
  const box = createSandbox();
  rmSync(box.agent, { recursive: true });
  expect(box.run(["status"])).toMatchObject({ status: 0, stdout: "Installs: none\n\nAgent folder: none\n" });
  mkdirSync(box.agent);
  expect(box.run(["status"]).stdout).toContain("Profiles: none\n\nGuards: none\n");
  expect(snapshot(box.agent)).toEqual({});
});

test("no secret and no control character is printed, from whole files or damaged ones", () => {
  const box = createSandbox();
  const hostile = "\u001b]0;title\u0007\u009b2J\r";
  store(box, {
    "telegram.json": { botToken: SECRET },
    [`${OLD}/owners.json`]: { [hostile]: { ...lease(process.pid), cwd: hostile } },
    [`${OLD}/state.json`]: threadFile(
      thread(hostile, 41, hostile, { lastError: `bot${SECRET}/getMe failed` }),
    ),
    [`${OLD}/state.work.json`]: `{"token":${SECRET}}`,
    [`${NEW}/state.json`]: `{"busSecret":${SECRET}}`,
  });
  expect(box.run(["status"]).stdout).toContain("\\u001b]0;title\\u0007\\u009b2J\\u000d");
  expect(box.status().agents[0].stores[0].profiles[0].leader.cwd).toBe(hostile);
  for (const args of [
    ["status"],
    ["status", "--json"],
    ["doctor"],
    ["doctor", "--json"],
    ["doctor", "--fix"],
  ]) {
    const { stdout, stderr } = box.run(args);
    expect(stdout).toMatch(/problem/i);
    expect(stdout + stderr).not.toContain(SECRET.slice(0, 6));
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

test.for([
  [["--watch"], /^  later +pid/m],
  [["--watch", "--json"], /^\{"installs".*"name":"later".*\}$/m],
])("%j follows a change", async ([flags, expected]) => {
  const box = createSandbox();
  const watcher = box.start(["status", ...flags]);
  await vi.waitFor(() => expect(watcher.output).toMatch(/installs/i), 30_000);
  store(box, { [`${OLD}/owners.json`]: { later: lease(process.pid) } });
  await vi.waitFor(() => expect(watcher.output).toMatch(expected), 30_000);
  expect(watcher.output).not.toContain("\u001b");
});

test("a broken binary gives a clear error", () => {
  const box = createSandbox();
  truncateSync(binaryIn(box.usePackageCopy()), 20_000);
  expect(box.run(["status"])).toMatchObject({ status: 1, stderr: expect.stringContaining("does not load") });
});

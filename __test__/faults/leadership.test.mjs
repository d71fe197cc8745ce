// Whether a leader lives, judged across containers, reboots and steps of the clock.
import * as fs from "node:fs";
import { uptime } from "node:os";
import { dirname, join } from "node:path";
import { bindTelegramLocks } from "pi-telegram-native/locks";
import { describe, expect, test } from "vitest";
import { emulate, VOLUMES } from "../../stress/volumes.mjs";
import {
  canRun,
  deadPid,
  isLinux,
  isWindows,
  NEW_PID_NAMESPACE as CONTAINER,
  startScript,
  startSleeper,
} from "../support/processes.mjs";
import { scratchFolder } from "../support/scratch.mjs";

const HOUR_MS = 3600_000;
const mounted = isLinux ? ["/proc", "/sys"].map((path) => fs.statSync(path).mtimeMs) : [];
const beforeBootMs = Math.min(Date.now() - uptime() * 1000, ...mounted) - HOUR_MS;

/** To a process under this, the boot seems later by so much, as it does once the clock is set forward. */
const steppedForward = (seconds) => ["unshare", "-r", "--time", "--kill-child", `--boottime=-${seconds}`];

function createAgent(generation = "0.54") {
  const agent = scratchFolder();
  const path = join(agent, "tmp", "pi-telegram", "state.json");
  const running = join(agent, "pi-telegram-native", "running");
  const start = async (input, prefix) => {
    const pi = startScript(runPi, { generation, path, ...input }, prefix);
    return { ...pi, ...(await pi.next()) };
  };
  return {
    agent,
    path,
    running,
    records: (kind) => fs.readdirSync(running).filter((name) => name.startsWith(kind)),
    /** A process that looks at the lease, tries a plain `acquire`, and stays. */
    start: (prefix, input) => start(input, prefix),
    /** Stores the entry of a leader that has no addon. */
    store(pid, madeMs) {
      const transport = {
        pid,
        cwd: "/app",
        instanceId: `${pid}:${Math.round(madeMs)}`,
        leaderEpoch: "first",
      };
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, JSON.stringify({ version: 2, profiles: { default: { transport } } }), {
        mode: 0o600,
      });
    },
  };
}

function runPi(
  { locks, say, block },
  { generation, path, aheadMs = 0, madeMs = Date.now(), isAnonymous, terms = 1 },
) {
  const runtime = locks.bindTelegramLocks({ generation }).createTelegramLockRuntime({
    statePath: path,
    instanceId: isAnonymous ? undefined : `${process.pid}:${Math.round(madeMs)}`,
    staleHeartbeatMs: 60_000,
    getNowMs: () => Date.now() + aheadMs,
  });
  const context = { cwd: "/app" };
  const [saw, owned] = [runtime.getState().kind, runtime.owns(context)];
  for (let term = 1; term < terms; term++) {
    runtime.acquire(context);
    runtime.release();
  }
  say({ saw, owned, leads: runtime.acquire(context).ok, ownPid: process.pid });
  block(1e9);
}

const FOLLOWS = { saw: "active-elsewhere", owned: false, leads: false };
const TAKES_OVER = { saw: "stale", owned: false, leads: true };

describe.runIf(canRun(CONTAINER)).each(["0.52", "0.54"])(
  "on generation %s, a leader in a container",
  (generation) => {
    test("is alive to a process outside, and dead once killed, though its PID is in use", async () => {
      const agent = createAgent(generation);
      const leader = await agent.start(CONTAINER);
      expect(leader).toMatchObject({ leads: true, ownPid: 1 });
      expect(await agent.start()).toMatchObject(FOLLOWS);
      await leader.kill();
      expect(await agent.start()).toMatchObject(TAKES_OVER);
    });

    test("is not taken for itself by a process with the same PID in another", async () => {
      const agent = createAgent(generation);
      const leader = await agent.start(CONTAINER);
      expect(await agent.start(CONTAINER)).toMatchObject({ ...FOLLOWS, ownPid: leader.ownPid });
      await leader.kill();
      expect(await agent.start(CONTAINER)).toMatchObject(TAKES_OVER);
    });

    test("sees a leader outside, whose PID is unused in there", async () => {
      const agent = createAgent(generation);
      await agent.start();
      expect(await agent.start(CONTAINER)).toMatchObject(FOLLOWS);
    });
  },
);

test.runIf(canRun(CONTAINER))(
  "an entry that names no instance is not adopted by its leader's twin",
  async () => {
    const agent = createAgent();
    await agent.start(CONTAINER, { isAnonymous: true });
    expect(await agent.start(CONTAINER, { isAnonymous: true })).toMatchObject(FOLLOWS);
  },
);

test.runIf(canRun(CONTAINER))("a leader stays alive after the worker thread that led has ended", async () => {
  const agent = createAgent();
  const leadInWorker = async ({ Worker, say, block }, [entry, statePath]) => {
    const source = `require(${JSON.stringify(entry)}).bindTelegramLocks({ generation: "0.54" })
      .createTelegramLockRuntime({ statePath: ${JSON.stringify(statePath)}, instanceId: "one" }).acquire({ cwd: "/app" })`;
    await new Promise((resolve) => new Worker(source, { eval: true, execArgv: [] }).on("exit", resolve));
    block(say(0) * 1e6);
  };
  await startScript(leadInWorker, [join(import.meta.dirname, "../.."), agent.path]).next();
  expect(await agent.start(CONTAINER)).toMatchObject(FOLLOWS);
});

describe.runIf(canRun(CONTAINER)).each(VOLUMES)("on a volume of the kind %s", (volume) => {
  const onVolume = () => [
    "env",
    ...Object.entries(emulate(volume, scratchFolder())).map((it) => it.join("=")),
  ];

  /** The leader is PID 1, which is in use outside too. Its record is made to name another kernel. */
  async function leadUnderAnotherKernel(agent, input) {
    const leader = await agent.start([...CONTAINER, ...onVolume()], input);
    const path = join(agent.running, agent.records("term")[0]);
    fs.writeFileSync(path, JSON.stringify({ ...JSON.parse(fs.readFileSync(path)), bootId: "another" }));
    return leader;
  }

  test("a live leader in a container, or on another machine, is not taken for dead", async () => {
    const [near, far] = [createAgent(), createAgent()];
    await near.start([...CONTAINER, ...onVolume()]);
    await leadUnderAnotherKernel(far);
    for (const agent of [near, far]) expect(await agent.start(onVolume())).toMatchObject(FOLLOWS);
  });

  test("a leader of an earlier boot is stale", async () => {
    const agent = createAgent();
    await (await leadUnderAnotherKernel(agent, { madeMs: beforeBootMs })).kill();
    expect(await agent.start(onVolume())).toMatchObject(TAKES_OVER);
  });
});

describe("a leader without the addon or a heartbeat", () => {
  test("is stale if it is from an earlier boot, though its PID is in use again", async () => {
    const agent = createAgent();
    agent.store((await startSleeper()).pid, beforeBootMs);
    expect(await agent.start()).toMatchObject(TAKES_OVER);
  });

  test("is alive if its clock had not been set", async () => {
    const agent = createAgent();
    agent.store((await startSleeper()).pid, 60_000);
    expect(await agent.start()).toMatchObject(FOLLOWS);
  });

  test.runIf(canRun(steppedForward(1)))(
    "is alive after a step of the clock that makes it look older than the boot",
    async () => {
      const agent = createAgent();
      agent.store((await startSleeper()).pid, Date.now() - 5000);
      expect(await agent.start(steppedForward(Math.floor(uptime()) - 1))).toMatchObject(FOLLOWS);
    },
  );
});

test.runIf(canRun(steppedForward(1)))(
  "a heartbeat lapses by the time that has passed, and not by a step of the clock",
  async () => {
    const agent = createAgent("0.52");
    const stepSeconds = Math.floor(uptime()) - 1;
    await agent.start();
    const lookAfter = (passedMs) =>
      agent.start(steppedForward(stepSeconds), { aheadMs: stepSeconds * 1000 + passedMs });
    expect(await lookAfter(30_000)).toMatchObject(FOLLOWS);
    expect(await lookAfter(90_000)).toMatchObject(TAKES_OVER);
  },
);

test("a follower that keeps asking sees each leader live and die", async () => {
  const agent = createAgent();
  const locks = bindTelegramLocks({ generation: "0.54" });
  const follower = locks.createTelegramLockRuntime({ statePath: agent.path });
  const twice = () => [1, 2].map(() => follower.getState().kind);
  for (let term = 0; term < 2; term++) {
    const leader = await agent.start();
    expect([leader.leads, twice()]).toEqual([true, ["active-elsewhere", "active-elsewhere"]]);
    await leader.kill();
    expect(twice()).toEqual(["stale", "stale"]);
  }
});

describe("records", () => {
  test("are private, and a process has two however many terms it leads", async () => {
    const agent = createAgent();
    await agent.start([], { terms: 50 });
    const paths = agent.records("").map((name) => join(agent.running, name));
    expect(paths).toHaveLength(2);
    const modes = [agent.running, ...paths].map((path) => fs.statSync(path).mode & 0o777);
    if (!isWindows) expect(modes).toEqual([0o700, 0o600, 0o600]);
  });

  test("are swept: those of dead processes at once, and those of their terms when there are many", async () => {
    const agent = createAgent();
    await (await agent.start()).kill();
    const [term] = agent.records("term");
    for (let copy = 0; copy < 100; copy++) {
      const path = join(agent.running, `term.${copy}.json`);
      fs.writeFileSync(path, copy % 2 ? "" : fs.readFileSync(join(agent.running, term)));
      fs.utimesSync(path, 1000, 1000);
    }
    await agent.start();
    expect(agent.records("process")).toHaveLength(1);
    expect(agent.records("term")).toHaveLength(33);
    expect(agent.records("term")).toContain(term);
  });

  test("that cannot be written leave the PID to decide", async () => {
    const agent = createAgent();
    fs.mkdirSync(dirname(agent.running));
    fs.writeFileSync(agent.running, "in the way");
    agent.store(deadPid(), Date.now());
    expect(await agent.start()).toMatchObject(TAKES_OVER);
    expect(await agent.start()).toMatchObject(FOLLOWS);
  });

  test("that are damaged leave the PID to decide", async () => {
    const agent = createAgent();
    await agent.start();
    fs.truncateSync(join(agent.running, agent.records("term")[0]), 20);
    expect(await agent.start()).toMatchObject(FOLLOWS);
  });

  test("never make an agent folder", async () => {
    const { agent, path } = createAgent();
    fs.rmdirSync(agent);
    const create = ({ locks, say }, statePath) =>
      say(locks.createTelegramLockRuntime({ statePath }).getState());
    expect(await startScript(create, path).next()).toEqual({ kind: "inactive" });
    expect(fs.existsSync(agent)).toBe(false);
  });
});

// The newest generation in real processes. It needs a tree of it in PI_TELEGRAM_TREES, and Pi 1.x in PI_1_DIR.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.mjs";
import { swappedCopyOf, TREES } from "../generations/tree.mjs";

const tree = TREES.find(({ generation }) => generation === "0.59.3");
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const stateIn = (agent) => JSON.parse(readFileSync(join(agent, "tmp", "pi-telegram", "state.json"), "utf8"));

/** A member's properties follow what it last reported. */
function startMember(root, name, env) {
  const child = fork(new URL("member.mjs", import.meta.url), [root, name], { env, execArgv: [] });
  const member = { name, child, ended: once(child, "exit") };
  child.on("message", (report) => Object.assign(member, report));
  onTestFinished(() => (child.kill("SIGKILL"), member.ended));
  return member;
}

/** Waits until exactly one of `members` polls, and has written the leader's sections. */
function leaderAmong(members, agent) {
  return eventually(() => {
    const [leader, ...rivals] = members.filter(({ isPolling }) => isPolling);
    expect(rivals).toEqual([]);
    expect(stateIn(agent).profiles.default.transport.pid).toBe(leader.child.pid);
    expect(
      Math.min(leader.workspace, leader.runtime, ...members.map(({ admission }) => admission)),
    ).toBeGreaterThan(5);
    return leader;
  });
}

test.runIf(tree).for(["unswapped", "swapped", "nobody"])(
  "three processes outlive a killed and a frozen leader, when %s starts first",
  async (first) => {
    const copy = swappedCopyOf(tree);
    const agent = scratchFolder();
    const env = { ...copy.env, PI_CODING_AGENT_DIR: agent };
    const members = [];
    for (const name of new Set(
      [first, "unswapped", "swapped", "also swapped"].filter((it) => it !== "nobody"),
    )) {
      members.push(startMember(name === "unswapped" ? tree.path : copy.root, name, env));
      if (name === first) await leaderAmong(members, agent);
    }

    const killed = await leaderAmong(members, agent);
    for (const { name, hasAddon } of members) expect(hasAddon, name).toBe(name !== "unswapped");
    const { journalPath } = stateIn(agent).profiles.default.transport;
    expect(journalPath).toContain("inbox");
    killed.child.kill("SIGKILL");
    await killed.ended;
    const survivors = members.filter((member) => member !== killed);

    const frozen = await leaderAmong(survivors, agent);
    frozen.child.send("freeze");
    const last = await leaderAmong(
      survivors.filter((member) => member !== frozen),
      agent,
    );
    const writtenBeforeThaw = frozen.workspace;
    frozen.child.kill("SIGCONT");
    expect(await leaderAmong(survivors, agent)).toBe(last);

    expect(survivors.map(({ child }) => child.exitCode)).toEqual([null, null]);
    for (const { child, ended } of survivors) await (child.kill("SIGKILL"), ended);
    const profile = stateIn(agent).profiles.default;
    expect(profile.transport.journalPath).toBe(journalPath);
    expect(profile.workspace[frozen.name]).toBe(writtenBeforeThaw);
    for (const section of ["admission", "workspace", "runtime"]) {
      for (const member of members) {
        // A kill may fall between a write and its report.
        expect([0, 1]).toContain(profile[section][member.name] - member[section]);
      }
    }
  },
);

test.runIf(tree && process.env.PI_1_DIR)("Pi 1.x loads the swapped compiled module from an extension", () => {
  const { root, env } = swappedCopyOf(tree);
  const agent = scratchFolder();
  const extension = join(root, "dist", "extension.js");
  writeFileSync(
    extension,
    `import { writeFileSync } from "node:fs";
    import * as locks from "./lib/locks.js";
    import * as paths from "./lib/paths.js";
    export default (pi) => pi.on("session_start", (_event, ctx) => {
      const { transact } = locks.createTelegramRuntimeStateAccess(paths.resolveAgentDir());
      const statePath = paths.resolveTelegramStatePath();
      const lock = locks.createTelegramLockRuntime({ statePath, stateTransaction: transact, instanceId: "pi" });
      const binaries = process.report.getReport().sharedObjects;
      writeFileSync("report.json", JSON.stringify({ ok: lock.acquire(ctx).ok, owns: lock.owns(ctx), binaries }));
    });`,
  );
  const pi = join(process.env.PI_1_DIR, "node_modules", "@earendil-works", "pi-coding-agent");
  const { bin, version } = JSON.parse(readFileSync(join(pi, "package.json"), "utf8"));
  expect(version).toMatch(/^1\./);
  // Pi quits when its input ends.
  execFileSync(process.execPath, [join(pi, bin.pi), "--mode", "rpc", "--offline", "-e", extension], {
    cwd: agent,
    input: "",
    env: {
      ...env,
      PI_CODING_AGENT_DIR: agent,
      PI_OFFLINE: "1",
      PI_SKIP_VERSION_CHECK: "1",
      PI_TELEMETRY: "0",
    },
  });

  expect(JSON.parse(readFileSync(join(agent, "report.json"), "utf8"))).toEqual({
    ok: true,
    owns: true,
    binaries: expect.arrayContaining([expect.stringContaining(join(root, "pi-telegram-native"))]),
  });
  expect(stateIn(agent).profiles.default.transport).toMatchObject({ instanceId: "pi", cwd: agent });
});

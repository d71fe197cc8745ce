// Follows doctor's next steps, to the letter, with real Pi processes and the host's default settings.
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deadPid, startScript } from "../../support/processes.mjs";
import { eventually } from "./pi-process.mjs";
import { createUser } from "./user.mjs";

function plantGuard(path, owner) {
  const staged = `${path}.planted`;
  fs.mkdirSync(staged);
  fs.writeFileSync(join(staged, "owner.a.json"), JSON.stringify(owner), { mode: 0o600 });
  // The leader holds its guard for a moment at each heartbeat.
  return eventually(() => fs.renameSync(staged, path));
}

test("debris and the guards of dead processes are removed", async () => {
  const user = await createUser();
  await user.start("alpha");
  // A running Pi would clear these away itself if they were named after a file that it uses.
  const guard = user.path("inbox.work.json.transaction");
  fs.writeFileSync(user.path(`state.work.json.${deadPid()}.${randomUUID()}.tmp`), "{");
  user.paste(await user.find("debris"));
  await plantGuard(guard, { pid: deadPid(), acquiredAtMs: Date.now(), generation: "a" });
  user.paste(await user.find("dead-guard"));
  await plantGuard(guard, { pid: process.pid, acquiredAtMs: 1, generation: "a" });
  user.paste(await user.find("suspect-guard"));
  await user.expectNothingLost();
});

// A follower would not wait for the user: it replaces a silent leader within seconds.
test("a stopped leader is resumed", async () => {
  const user = await createUser();
  const leader = await user.start("alpha");
  process.kill((await leader.probe()).pid, "SIGSTOP");
  const heartbeatMs = () => JSON.parse(fs.readFileSync(user.path("owners.json"))).default.heartbeatMs;
  await eventually(() => expect(Date.now() - heartbeatMs()).toBeGreaterThan(10_000));
  user.paste(await user.find("silent-leader"));
  await user.expectNothingLost();
});

test("a stopped leader in another container is resumed from in there", async ({ skip }) => {
  const unshare = "unshare --pid --fork --mount-proc --kill-child";
  skip(spawnSync("sh", ["-c", `${unshare} true`]).status !== 0, "A PID namespace needs root on Linux");
  const user = await createUser();
  const runtime = join(user.machine.scratch, "in-container");
  const pidFile = `${runtime}.pid`;
  // The shell stays as process 1, which cannot be stopped from inside.
  const script = `echo $$ > "${pidFile}"; exec ${unshare} sh -c '"$0" "$@"; exit' "${process.execPath}" "$@"`;
  fs.writeFileSync(runtime, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const leader = await user.connect(user.machine.start("alpha", user.host, { runtime }));
  const namespace = `--pid=/proc/${Number(fs.readFileSync(pidFile, "utf8"))}/ns/pid_for_children`;
  const runInThere = (command) => execFileSync("nsenter", [namespace, "sh", "-c", command]);

  runInThere(`kill -STOP ${(await leader.probe()).pid}`);
  runInThere(/in there run: (.*?) \(/.exec((await user.find("silent-leader")).nextStep)[1]);
  await user.expectNothingLost();
});

test("the stopped holder of a guard is resumed", async () => {
  const user = await createUser();
  const leader = await user.start("alpha");
  const stopInside = ({ locks }, guard) =>
    locks.withTelegramFileTransaction(guard, () => process.kill(process.pid, "SIGSTOP"));
  const holder = startScript(stopInside, user.path("owners.json.transaction"));
  const problem = await user.find("stuck-guard");
  await eventually(() => expect(user.machine.api.isPolled).toBe(false));
  user.paste(problem);
  await holder.ended;
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test("a guard that names no holder is deleted", async () => {
  const user = await createUser();
  const leader = await user.start("alpha");
  await plantGuard(user.path("owners.json.transaction"), "something else");
  const problem = await user.find("unknown-guard");
  await eventually(() => expect(user.machine.api.isPolled).toBe(false));
  fs.rmSync(problem.path, { recursive: true });
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test("a damaged lease file is emptied, and the leader rejoins the follower that took over", async () => {
  const user = await createUser();
  const leader = await user.start("alpha");
  await user.start("beta");
  await eventually(() => {
    fs.writeFileSync(user.path("owners.json"), '{"default": {');
    expect(user.machine.api.isPolled).toBe(false);
  });
  const problem = await user.find("damaged-owners");
  user.paste(problem);
  await eventually(() => expect(user.machine.api.pollers).toEqual(["alpha", "beta"]));
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test.for([
  { outcome: "replaced by its copy", isSwapped: true },
  { outcome: "set aside", isSwapped: false },
])("a damaged thread file under a live leader is $outcome", async ({ isSwapped }) => {
  const user = await createUser({ isSwapped });
  await user.start("alpha");
  await user.start("beta");
  await user.machine.settle();
  fs.writeFileSync(user.path("state.json"), '{"version": 1, "thr');
  const problem = await user.find("damaged-threads");
  expect(problem.message.includes("A good copy")).toBe(isSwapped);
  user.paste(problem);
  await user.expectNothingLost();
});

test("a thread file that an editor has spoiled is corrected", async () => {
  const user = await createUser();
  await user.start("alpha");
  await user.machine.settle();
  const path = user.path("state.json");
  const good = fs.readFileSync(path, "utf8");
  for (const [kind, spoiled] of [
    ["wrong-encoding", Buffer.from(good.replace('"snapshot"', '"café"'), "latin1")],
    ["partly-read-threads", good.replace('"version": 1', '"version": "1"')],
  ]) {
    fs.writeFileSync(path, spoiled);
    fs.writeFileSync((await user.find(kind)).path, good);
  }
  await user.expectNothingLost();
});

test("a request for a topic that was cut off is withdrawn, and its owner gets a topic", async () => {
  const user = await createUser({ isSwapped: false });
  const pi = user.machine.start("alpha", user.host);
  const profileKey = `cwd:${join(user.machine.scratch, "project-alpha")}`;
  const request = {
    id: "cut",
    owner: "leader",
    instanceId: "1:1",
    profileKey,
    startedAtMs: 1,
    leaderEpoch: "past",
  };
  fs.mkdirSync(user.path(""), { recursive: true });
  fs.writeFileSync(
    user.path("state.json"),
    JSON.stringify({ version: 1, threads: [], pendingProvisions: [request] }),
  );
  await pi.command("/telegram-connect");
  await user.machine.settle();
  expect(user.machine.api.topics.size).toBe(0);

  user.paste(await user.find("cut-off-provision"));
  await user.connect(pi);
  await user.expectNothingLost();
});

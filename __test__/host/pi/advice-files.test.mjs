// Follows doctor's next steps for files that Pi cannot use, and for a wrong clock.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "./pi-process.mjs";
import { createUser } from "./user.mjs";

/** A heartbeat can replace the lease file just as it is harmed, so the harm is done until the leader stops. */
function harmLeaseFile(user, harm) {
  return eventually(() => {
    harm(user.path("owners.json"));
    expect(user.machine.api.isPolled).toBe(false);
  });
}

test("the leader's clock is set right", async () => {
  const user = await createUser();
  user.machine.env.NODE_OPTIONS = `--import=${new URL("wrong-clock.mjs", import.meta.url)}`;
  const { pid } = await (await user.start("alpha")).probe();
  process.kill(pid, "SIGUSR2");
  await user.find("future-heartbeat");
  process.kill(pid, "SIGUSR2");
  await user.expectNothingLost();
});

test.runIf(process.getuid?.() === 0)("a lease file of root's is given back", async () => {
  const user = await createUser({ isOrdinary: true });
  const leader = await user.start("alpha");
  await harmLeaseFile(user, (path) => fs.chownSync(path, 0, 0));
  const problem = await user.find("locked-out");
  const [program, ...words] = /as root, run (.*?) on this path/.exec(problem.nextStep)[1].split(" ");
  execFileSync(program, [...words, problem.path]);
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test("the user is given access to the lease file", async () => {
  const user = await createUser({ isOrdinary: true });
  const leader = await user.start("alpha");
  await harmLeaseFile(user, (path) => fs.chmodSync(path, 0));
  const problem = await user.find("unreadable");
  expect(problem.nextStep).toContain("access to it");
  fs.chmodSync(problem.path, 0o600);
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test.for(["owners.json", "state.json"])("an unreadable %s is moved out of the way", async (name) => {
  const user = await createUser();
  const leader = await user.start("alpha");
  await user.machine.settle();
  const nestTooDeep = (path) => fs.writeFileSync(path, `{"a":${"[".repeat(5000)}${"]".repeat(5000)}}`);
  if (name === "owners.json") await harmLeaseFile(user, nestTooDeep);
  else nestTooDeep(user.path(name));
  const problem = await user.find("unreadable");
  expect(problem.nextStep).toContain("Move it out of the way");
  fs.renameSync(problem.path, join(user.machine.scratch, name));
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test.for([
  ["malformed-state", (good) => good.replace(/"pid": (\d+)/, '"pid": "$1"')],
  ["wrong-encoding", (good) => Buffer.from(good, "utf16le")],
])("a lease file that an editor has spoiled (%s) is corrected", async ([kind, spoil]) => {
  const user = await createUser();
  const leader = await user.start("alpha");
  const good = fs.readFileSync(user.path("owners.json"), "utf8");
  await harmLeaseFile(user, (path) => fs.writeFileSync(path, spoil(good)));
  const problem = await user.find(kind);
  fs.writeFileSync(problem.path, good);
  await user.reconnectIfSilent(problem, leader);
  await user.expectNothingLost();
});

test("files that a power cut ruined are written back, and a Pi without the addon finds its topic", async () => {
  const user = await createUser();
  const { machine } = user;
  const before = await user.start("alpha");
  const [topic] = machine.api.topics;
  await machine.settle();
  await before.kill();
  for (const path of ["owners.json", "state.json"].map(user.path)) {
    fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size));
    fs.utimesSync(path, 1000, 1000);
  }
  user.paste(await user.find("power-cut"));
  expect(user.problems()).toEqual([]);

  const after = machine.start("alpha", user.host, { mode: "off" });
  await after.command("/telegram-connect");
  await eventually(() => expect(machine.api.isPolled).toBe(true));
  await machine.expectAnswer(after, topic);
  expect([...machine.api.topics]).toEqual([topic]);
});

// No release writes such a file. The stand-in for one is this release with the next format version.
test("the release that wrote a newer file is used", async () => {
  const user = await createUser();
  const pi = await user.start("alpha");
  await user.machine.settle();
  const raiseVersion = (path, pattern) =>
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replaceAll(pattern, "$<name>2"));
  raiseVersion(user.path("state.json"), /(?<name>"version": )1/g);
  expect((await user.find("newer-file")).nextStep).toContain("goes on reporting it");

  user.machine.run("restore", user.host);
  raiseVersion(join(user.host, "lib", "threads.ts"), /(?<name>version(?::| [!=]==) )1\b/g);
  await pi.command("/reload-now");
  await user.expectNothingLost({ remaining: ["newer-file"] });
});

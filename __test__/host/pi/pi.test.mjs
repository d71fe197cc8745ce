import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createMachine } from "./machine.mjs";
import { eventually } from "./pi-process.mjs";

test.for([
  { leader: "swapped", hosts: ["swapped", "swapped", "original"] },
  { leader: "original", hosts: ["original", "swapped", "swapped"] },
])("three Pi processes share a bot, outlive their $leader leader, and reload", async ({ hosts }) => {
  const machine = await createMachine();
  const { api } = machine;
  const installs = {
    swapped: machine.installHost("swapped hôte"),
    original: machine.installHost("original"),
  };
  machine.run("swap", installs.swapped);

  const all = ["alpha", "beta", "gamma"].map((name, index) => machine.start(name, installs[hosts[index]]));
  const probes = await Promise.all(all.map((pi) => pi.probe()));
  expect(probes.map(({ addon }) => (addon?.startsWith(installs.swapped) ? "swapped" : "original"))).toEqual(
    hosts,
  );
  const topics = new Map();
  for (const pi of all) topics.set(pi, await machine.connect(pi));
  for (const pi of all) await machine.expectAnswer(pi, topics.get(pi));
  expect(api.pollers).toEqual(["alpha"]);

  const [profile] = JSON.parse(machine.run("status", "--json")).agents[0].stores[0].profiles;
  expect(profile.leader).toMatchObject({ pid: probes[0].pid, alive: true });
  expect(profile.threads.map(({ threadId }) => threadId)).toEqual([...topics.values()]);

  const [leader, ...survivors] = all;
  await leader.kill();
  await eventually(() => expect(api.pollers).toHaveLength(2));
  const successor = survivors.find((pi) => pi.name === api.pollers[1]);
  await machine.settle();
  for (const pi of survivors) await machine.expectAnswer(pi, topics.get(pi));

  for (const reloaded of survivors) {
    await reloaded.command("/reload-now");
    await machine.settle();
    for (const pi of survivors) await machine.expectAnswer(pi, topics.get(pi));
  }

  expect(api.pollers).toEqual(["alpha", successor.name]);
  expect(api.overlaps).toEqual([]);
  expect(api.callsOf("createForumTopic")).toHaveLength(3);
  for (const pi of all) expect(pi.stderr).not.toContain("pi-telegram-native");
});

test("under a named profile the original loses its topic at a restart, and a swap keeps it", async () => {
  // With this setting the host does not delete its topic on purpose when Pi quits.
  const machine = await createMachine({
    profile: "work",
    settings: { threads: { automaticCleanup: false } },
  });
  const { api } = machine;
  const host = machine.installHost("host");
  let topic;
  for (let run = 0; run < 2; run++) {
    const original = machine.start("alpha", host);
    topic = await machine.connect(original, "work");
    await machine.expectAnswer(original, topic);
    await original.quit();
  }
  expect(api.callsOf("deleteForumTopic")).toHaveLength(1);

  machine.run("swap", host);
  for (let run = 0; run < 2; run++) {
    const swapped = machine.start("alpha", host);
    expect((await swapped.probe()).addon).toContain(host);
    await swapped.command("/telegram-connect work");
    await eventually(() => expect(api.isPolled).toBe(true));
    await machine.expectAnswer(swapped, topic);
    await swapped.quit();
  }
  expect([...api.topics]).toEqual([topic]);
  expect(api.callsOf("createForumTopic")).toHaveLength(2);
});

test("with a truncated binary Pi starts on the original, and says so once", async () => {
  const machine = await createMachine();
  const host = machine.installHost("host");
  machine.run("swap", host);
  const folder = join(host, "pi-telegram-native");
  truncateSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".node")),
    ),
    20_000,
  );

  const pi = machine.start("alpha", host, { mode: "" });
  const topic = await machine.connect(pi);
  // Until it has had one message, the host drops those that arrive while it is not polling.
  await machine.expectAnswer(pi, topic);
  await pi.command("/reload-now");
  await machine.expectAnswer(pi, topic);
  expect((await pi.probe()).addon).toBeUndefined();
  expect(pi.stderr.match(/the original is used/g)).toHaveLength(1);
});

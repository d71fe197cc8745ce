// A user's whole life with the package, through Pi's own commands and with the host's default settings.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { createMachine } from "../pi/machine.mjs";
import { eventually } from "../pi/pi-process.mjs";
import { run, Sources } from "./sources.mjs";
import { expectAfter, expectNotice, packageManager, PIS } from "./support.mjs";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pi-")));
const tarballs = join(scratch, "tarballs");
beforeAll(() => run(process.execPath, [fromRoot("scripts", "pack.mjs"), tarballs]));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const COMBINATIONS = Object.keys(PIS).flatMap((version) =>
  ["npm", "git", "kit"].flatMap((route) => ["tarballs", "clone"].map((ours) => [version, route, ours])),
);

test.for(COMBINATIONS)("Pi %s, host from %s, ours from %s", async ([version, route, ours]) => {
  const cli = PIS[version]();
  // Every test has the same paths, so that Pi's loader compiles the host once for each route.
  const machine = await createMachine({ scratch: join(scratch, "machine") });
  const sources = new Sources(join(machine.scratch, "sources"));
  await sources.listen();
  onTestFinished(() => sources.close());
  const manage = packageManager(cli, machine, sources);
  for (const file of readdirSync(tarballs)) await sources.publish(join(tarballs, file));
  const ourSource = ours === "clone" ? fromRoot() : "npm:pi-telegram-native";
  const hostSource = await sources.release(route, "0.36.9");
  // Extensions load in this order, so each order gets half of the tests.
  const order =
    (ours === "clone") === (version === "1.x") ? [ourSource, hostSource] : [hostSource, ourSource];
  for (const source of order) await manage("install", source);

  async function startAndFollowAdvice(hostVersion, connect) {
    const pi = machine.start("alpha", undefined, { cli, mode: "" });
    const topic = await connect(pi);
    await machine.expectAnswer(pi, topic);
    await expectNotice(pi, `has swapped pi-telegram ${hostVersion}. The addon will be active after /reload`);
    expect((await pi.probe()).addon).toBeUndefined();
    await expectAfter(pi, "/reload-now", `is active in pi-telegram ${hostVersion}`);
    expect((await pi.probe()).addon).toContain(machine.agent);
    await machine.expectAnswer(pi, topic);
    return { pi, topic };
  }

  const first = await startAndFollowAdvice("0.36.9", machine.connect);
  expect(machine.api.callsOf("deleteForumTopic")).toEqual([]);
  // The user quits of their own accord, and the host deletes the topic as it always does.
  await first.pi.quit();
  expect([...machine.api.topics]).toEqual([]);

  await sources.release(route, "0.36.10");
  await manage("update", hostSource);
  // The host connects by itself in a folder that led before.
  const reconnected = () =>
    eventually(() => {
      expect([machine.api.topics.size, machine.api.isPolled]).toEqual([1, true]);
      return [...machine.api.topics][0];
    });
  const { pi, topic } = await startAndFollowAdvice("0.36.10", reconnected);

  // The manual's steps for removing everything.
  await expectAfter(pi, "/telegram-native restore", "Restored pi-telegram 0.36.10");
  await expectAfter(pi, "/reload-now", "You restored it");
  await machine.expectAnswer(pi, topic);
  await manage("remove", ourSource);
  rmSync(join(machine.agent, "pi-telegram-native"), { recursive: true });
  await pi.command("/reload-now");
  await machine.expectAnswer(pi, topic);

  const isOurs = (path) => /pi-telegram-native[^/]*$|\.unswapped\./.test(path);
  const left = readdirSync(machine.agent, { recursive: true }).filter(isOurs);
  // npm leaves the empty folder of a scope.
  expect(left.filter((path) => path !== "npm/node_modules/@pi-telegram-native")).toEqual([]);
  expect([...machine.api.topics]).toEqual([topic]);
  expect(machine.api.callsOf("createForumTopic")).toHaveLength(2);
  expect(machine.api.overlaps).toEqual([]);
  for (const each of [first.pi, pi]) {
    expect(each.events.filter(({ type }) => type === "extension_error")).toEqual([]);
    expect(each.stderr).not.toContain("pi-telegram-native");
  }
});

import { once } from "node:events";
import { appendFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import nodeModule from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { binaryIn, NPM_INSTALL, snapshot } from "../cli/support/sandbox.mjs";
import { ASKS_FOR_RELOAD, createHome, eventually, IS_ACTIVE, isSwapped, notice } from "./support/home.mjs";

test.for([
  { order: "after", isFirst: false },
  { order: "before", isFirst: true },
])(
  "loaded $order the host, it swaps, asks for a reload, and then says once that it is active",
  async ({ isFirst }) => {
    const home = createHome();
    home.installHost();
    const pi = await home.startPi({ isFirst });
    expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
    expect(await pi.who()).toBe("original");

    await pi.do("reload");
    expect(await pi.next()).toEqual(IS_ACTIVE);
    expect(await pi.who()).toBe("addon");

    await pi.do("reload");
    const later = await home.startPi({ isFirst });
    expect(await Promise.all([pi.unread(), later.unread()])).toEqual([[], []]);
    expect(await later.who()).toBe("addon");
  },
);

test("an update of the host is swapped again", async () => {
  const home = createHome();
  home.installHost();
  home.run(["swap"]);
  home.installHost({ version: "0.51.1" });
  const pi = await home.startPi();
  expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
  await pi.do("reload");
  expect(await pi.next()).toEqual(notice("info", /is active in pi-telegram 0\.51\.1/));
});

test("an update under a running Pi is swapped after its next reload", async () => {
  const home = createHome();
  home.installHost();
  const pi = await home.startPi();
  await pi.next();
  home.installHost({ version: "0.51.1" });
  expect((await pi.type("/telegram-native status")).text).toMatch(
    /0\.51\.1.*or will be when Pi next starts/s,
  );
  await pi.do("reload");
  expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
});

test("a reload takes a compiled host to the addon and back, or says that it could not", async () => {
  const home = createHome();
  home.installHost();
  const pi = await home.startPi({ entry: "dist/index.js" });
  expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
  await pi.do("reload");
  if (!nodeModule.registerHooks) {
    expect(await pi.next()).toEqual(notice("warning", /has kept the original.*deletes its Telegram topic/s));
    expect(await pi.who()).toBe("original");
    return;
  }
  expect(await pi.next()).toEqual(IS_ACTIVE);
  await pi.do("reload");
  expect(await pi.who()).toBe("addon");

  home.run(["restore"]);
  await pi.do("reload");
  expect(await pi.next()).toEqual(notice("info", /You restored it/));
  expect(await pi.who()).toBe("original");
});

test("of three that start at once, each is told, and the host ends whole", async () => {
  const home = createHome();
  const host = home.installHost();
  const before = snapshot(host);
  const all = await Promise.all([home.startPi(), home.startPi(), home.startPi()]);
  for (const pi of all) expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
  for (const pi of all) {
    await pi.do("reload");
    expect(await pi.next()).toEqual(IS_ACTIVE);
  }
  home.run(["restore"]);
  expect(snapshot(host)).toEqual(before);
});

test("a refusal is said once with its reason, and stands until the host or the addon changes", async () => {
  const home = createHome();
  const dist = home.usePackageCopy();
  const log = join(home.home, "judged");
  writeFileSync(log, "");
  const edit = (source) =>
    `${source.replaceAll("heartbeatMs", "beatMs")}
    import * as spy from "node:fs";
    if (!process.argv[1].endsWith("fake-pi.mjs")) spy.appendFileSync(${JSON.stringify(log)}, "x");`;
  const timesJudged = () => readFileSync(log).length;
  const host = home.installHost({ edit });
  const before = snapshot(host);

  expect(await (await home.startPi()).next()).toEqual(
    notice("warning", /has not swapped.*beatMs.*judged again/s),
  );
  const first = timesJudged();
  expect(await (await home.startPi()).unread()).toEqual([]);
  expect(timesJudged()).toBe(first);
  expect(snapshot(host)).toEqual(before);

  appendFileSync(join(dist, "index.cjs"), "\n");
  const afterNewAddon = await home.startPi({ mode: "require" });
  await afterNewAddon.next();
  expect(await afterNewAddon.next()).toEqual(notice("error", /beatMs/));
  expect(timesJudged()).toBeGreaterThan(first);

  home.installHost({ version: "0.51.1" });
  expect(await (await home.startPi()).next()).toEqual(ASKS_FOR_RELOAD);
});

test("a checkout is left alone until the user swaps it, and is kept swapped after that", async () => {
  const home = createHome();
  const host = home.installHost({ root: join(home.home, "my checkout") });
  writeFileSync(join(home.agent, "settings.json"), JSON.stringify({ packages: [host] }));
  const before = snapshot(host);
  const pi = await home.startPi({ host });
  const { text } = await pi.next();
  expect(snapshot(host)).toEqual(before);

  await pi.type(/\/telegram-native swap .*/.exec(text)[0]);
  expect(isSwapped(host)).toBe(true);
  home.installHost({ root: host, version: "0.51.1" });
  expect(await (await home.startPi({ host })).next()).toEqual(ASKS_FOR_RELOAD);
});

test("a project's install is swapped only when Pi trusts the project", async () => {
  const home = createHome();
  const cwd = join(home.home, "project");
  const host = home.installHost({ root: join(cwd, ".pi", NPM_INSTALL) });
  expect(await (await home.startPi({ cwd, host: null })).next()).toEqual(notice("info", /nothing to do/));
  expect(isSwapped(host)).toBe(false);
  expect(await (await home.startPi({ cwd, host, isTrusted: true })).next()).toEqual(ASKS_FOR_RELOAD);
});

test("a restore stands, through an update too", async () => {
  const home = createHome();
  home.installHost();
  home.run(["swap"]);
  home.run(["restore"]);
  const host = home.installHost({ version: "0.51.1" });
  expect(await (await home.startPi()).next()).toEqual(notice("info", /You restored it/));
  expect(isSwapped(host)).toBe(false);
});

test("with PI_TELEGRAM_NATIVE=off it says nothing and writes nothing", async () => {
  const home = createHome();
  home.installHost();
  const before = snapshot(home.agent);
  const pi = await home.startPi({ mode: "off" });
  expect((await pi.type("/telegram-native status")).text).toContain("is off");
  expect(await pi.unread()).toEqual([]);
  expect(pi.notices).toHaveLength(1);
  expect(snapshot(home.agent)).toEqual(before);
});

test("with require, the original is an error in every session, with or without a screen", async () => {
  const home = createHome();
  home.installHost();
  home.run(["swap"]);
  home.run(["restore"]);
  const error = notice("error", /is require, but.*You restored it/s);
  const pi = await home.startPi({ mode: "require" });
  expect(await pi.next()).toEqual(error);
  await pi.do("reload");
  expect(await pi.next()).toEqual(error);
  const script = await home.startPi({ mode: "require", hasUI: false });
  await eventually(() => expect(script.stderr).toEqual(error.text));
});

test("a Pi without a screen quits before the swap ends, which goes on and is told by the next", async () => {
  const home = createHome();
  const host = home.installHost();
  const script = await home.startPi({ hasUI: false });
  await script.do("end");
  script.process.disconnect();
  await once(script.process, "exit");
  expect([script.process.exitCode, script.stderr, isSwapped(host)]).toEqual([0, "", false]);
  await eventually(() => expect(home.status().installs[0].condition).toBe("swapped"));
  expect(await (await home.startPi()).next()).toEqual(IS_ACTIVE);
});

test("a session that ends during the swap is not used again", async () => {
  const home = createHome();
  const host = home.installHost();
  // With require the swap begins at once, after one error.
  const pi = await home.startPi({ mode: "require" });
  await pi.do("end");
  await eventually(() => expect(isSwapped(host)).toBe(true));
  await sleep(1500);
  expect([pi.notices.length, pi.faults, pi.process.exitCode]).toEqual([1, [], null]);
});

test.for([
  ["no build", (dist) => rmSync(dist, { recursive: true }), /is not built.*npm run build/s],
  ["a cut-off bundle", (dist) => truncateSync(join(dist, "extension.cjs"), 5000), /is damaged/],
  ["no task program", (dist) => rmSync(join(dist, "task.cjs")), /has not swapped.*task\.cjs/s],
  ["no binary", (dist) => rmSync(binaryIn(dist)), /has not swapped.*no binary for/s],
  ["a cut-off binary", (dist) => truncateSync(binaryIn(dist), 20_000), /has not swapped.*tried again/s],
])("with %s, Pi starts on the original and is told why", async ([, damage, pattern]) => {
  const home = createHome();
  const host = home.installHost();
  const before = snapshot(host);
  damage(home.usePackageCopy());
  const pi = await home.startPi({ isFirst: true });
  expect(await pi.next()).toEqual(notice("warning", pattern));
  expect(await pi.who()).toBe("original");
  expect(snapshot(host)).toEqual(before);
});

test("a damaged copy of the addon in the host is replaced", async () => {
  const home = createHome();
  const host = home.installHost();
  home.run(["swap"]);
  truncateSync(binaryIn(join(host, "pi-telegram-native")), 20_000);
  const pi = await home.startPi();
  expect(await pi.next()).toEqual(ASKS_FOR_RELOAD);
  await pi.do("reload");
  expect(await pi.who()).toBe("addon");
});

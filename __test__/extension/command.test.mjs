import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createTelegramLockRuntime } from "pi-telegram-native";
import { expect, test } from "vitest";
import { snapshot } from "../cli/support/sandbox.mjs";
import { createHome, IS_ACTIVE, isSwapped, notice } from "./support/home.mjs";

/** A Pi that runs on the addon, and has said so. */
async function startSwapped() {
  const home = createHome();
  const host = home.installHost();
  const original = snapshot(host);
  home.run(["swap"]);
  const pi = await home.startPi();
  expect(await pi.next()).toEqual(IS_ACTIVE);
  return { home, host, original, pi };
}

test("on its own it shows this Pi, the leader and the problems, and changes nothing unless told", async () => {
  const { home, host, pi } = await startSwapped();
  const locksPath = join(home.agent, "tmp", "telegram", "owners.json");
  createTelegramLockRuntime({ locksPath }).acquire({ cwd: "/work/\u001b[2Jalpha" });
  const { text } = await pi.type("/telegram-native");
  expect(text).toMatch(new RegExp(`is active in pi-telegram.*${process.pid}.*Problems found`, "s"));
  expect(text).toContain("/work/\\u001b[2Jalpha");
  expect(pi.offers).toEqual(["Do nothing", "Restore the original pi-telegram"]);
  expect(isSwapped(host)).toBe(true);
});

test("its offers restore and swap, and a reload follows each", async () => {
  const { host, original, pi } = await startSwapped();
  expect(await pi.type("/telegram-native", "Restore")).toEqual(notice("info", /Restored.*\/reload/s));
  expect(snapshot(host)).toEqual(original);
  await pi.do("reload");
  expect(await pi.next()).toEqual(notice("info", /You restored it/));

  expect(await pi.type("/telegram-native", "Swap")).toEqual(notice("info", /Swapped.*\/reload/s));
  await pi.do("reload");
  expect(await pi.next()).toEqual(IS_ACTIVE);
  expect(await pi.who()).toBe("addon");
});

test("it names a problem with a step to type in Pi, and offers the repair", async () => {
  const { host, pi } = await startSwapped();
  const library = join(host, "pi-telegram-native", "index.cjs");
  rmSync(library);
  expect(await pi.type("/telegram-native doctor")).toEqual(
    notice("warning", /Next step: .*\/telegram-native /),
  );
  expect(await pi.type("/telegram-native", "Repair")).toEqual(notice("info", /Fixed.*found: none/s));
  expect(existsSync(library)).toBe(true);
});

test("a folder is the rest of the line, read as Pi reads a path, with an option on either side", async () => {
  const home = createHome();
  const host = home.installHost({ root: join(home.home, "my  checkout") });
  const pi = await home.startPi({ host, mode: "off" });
  for (const words of ["--dry-run my  checkout", '"~/my  checkout" --dry-run']) {
    expect((await pi.type(`/telegram-native swap ${words}`)).text).toContain(
      `Would swap pi-telegram 0.51.0 in ${host}`,
    );
  }
  expect(await pi.type("/telegram-native swap nowhere")).toEqual(
    notice("warning", /nowhere is not a pi-telegram/),
  );
  for (const words of ["swop", "constructor", "swap --dryrun", "status --fix", "swap --dry-run --fix"]) {
    expect(await pi.type(`/telegram-native ${words}`)).toEqual(notice("error", /^Usage/));
  }
  expect(isSwapped(host)).toBe(false);
});

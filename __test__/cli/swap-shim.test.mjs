// What a shim chooses each time that one process loads it, as Pi does at its start and at each /reload.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version as addonVersion } from "../../package.json";
import { RECORD_KEY_PREFIX } from "../../js/cli/swap/choice.ts";
import { createSandbox } from "./support/sandbox.mjs";

/** Loads the shim after each of `steps`, which are statements. Gives each choice, and what was printed. */
function choicesAfter(box, root, steps) {
  const report = `load("./lib/locks.ts"); choices.push(globalThis[Symbol.for(${JSON.stringify(RECORD_KEY_PREFIX + root)})].choice);`;
  const script = `const choices = []; ${steps.map((step) => `${step}; ${report}`).join("\n")} console.log(JSON.stringify(choices));`;
  const { stdout, stderr } = box.evaluate(root, script, "");
  return { choices: JSON.parse(stdout), stderr };
}

const ACTIVE = { state: "active", addonVersion };
const failed = (words) => ({ state: "failed", problem: expect.stringContaining(words) });

test("a failure is recorded with its reason and said once, and a reload after a repair turns the addon on", () => {
  const box = createSandbox();
  const root = box.install();
  box.run(["swap"]);
  cpSync(join(root, "pi-telegram-native"), join(root, "good"), { recursive: true });
  appendFileSync(join(root, "pi-telegram-native/index.cjs"), "// damage");

  const { choices, stderr } = choicesAfter(box, root, [
    "",
    "",
    'fs.cpSync("good", "pi-telegram-native", { recursive: true })',
    'process.env.PI_TELEGRAM_NATIVE = "off"',
  ]);
  expect(choices).toEqual([
    failed("index.cjs is damaged"),
    failed("index.cjs is damaged"),
    ACTIVE,
    { state: "off" },
  ]);
  expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(/index\.cjs is damaged.*doctor/)]);
  expect(stderr).not.toContain("npx");
});

test("a process goes on with the build that it has loaded, unless the host has changed as well", () => {
  const box = createSandbox();
  const root = box.install();
  box.run(["swap"]);
  const manifest = JSON.parse(readFileSync(join(root, "pi-telegram-native/swap.json"), "utf8"));
  const nextBuild = { addonVersion: "9.0.0", sha256: { "index.cjs": "another" } };
  const updates = [nextBuild, { hostVersion: "0.51.1" }, { ...nextBuild, hostVersion: "0.51.1" }].map(
    (update, index) => {
      const next = { ...manifest, ...update };
      writeFileSync(join(root, `${index}.json`), JSON.stringify(next));
      return `fs.copyFileSync("${index}.json", "pi-telegram-native/swap.json");
      fs.writeFileSync("package.json", '{"type":"module","version":"${next.hostVersion}"}')`;
    },
  );

  expect(choicesAfter(box, root, ["", ...updates]).choices).toEqual([
    ACTIVE,
    ACTIVE,
    ACTIVE,
    failed("an earlier build"),
  ]);
});

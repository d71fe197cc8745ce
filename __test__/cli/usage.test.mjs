import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { binaryIn, snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

test.for([
  ["swap", "--dry-run"],
  ["restore", "--dry-run"],
  ["status", "--watch"],
  ["doctor", "--fix"],
])("%s has help, even with a broken binary", ([command, flag]) => {
  const box = createUnjudgedSandbox();
  truncateSync(binaryIn(box.usePackageCopy()), 20_000);
  expect(box.run(["--help"]).stdout).toContain(`  ${command} `);
  const usage = new RegExp(`^Usage: pi-telegram-native ${command} [^]*${flag}`);
  expect(box.run([command, "--help"])).toMatchObject({ status: 0, stdout: expect.stringMatching(usage) });
});

test("--version is the package's", () => {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  expect(createUnjudgedSandbox().run(["--version"]).stdout).toBe(`${version}\n`);
});

test.for([
  [["swpa"], 'Unknown command "swpa". The commands are swap, restore, status, doctor.'],
  [["constructor"], 'Unknown command "constructor"'],
  [["swap", "--dryrun"], 'swap has no option "--dryrun"'],
  [["swap", "--dry-run=no"], "--dry-run takes no value"],
  [["swap", "my", "folder"], "one folder at most"],
  [["swap", ""], "DIR is empty"],
])("%j is a usage error and does nothing", ([args, message]) => {
  const box = createUnjudgedSandbox();
  box.install();
  const before = snapshot(box.home);
  expect(box.run(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(snapshot(box.home)).toEqual(before);
});

test.skipIf(process.platform === "win32")("control characters in a path do not reach the terminal", () => {
  const box = createUnjudgedSandbox();
  const root = box.install("0.36.10", join(box.home, "a\u001b[2J\u009b\nb\u202e"));
  for (const args of [
    ["swap", root],
    ["status"],
    ["status", "--json"],
    ["restore"],
    ["swap", join(root, "lib")],
  ]) {
    const { stdout, stderr } = box.run(args);
    expect(stdout + stderr).toMatch(/a\\u001b\[2J\\u009b\\(u000a|n)b\\u202e/);
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});

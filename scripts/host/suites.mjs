// Runs the host's own checks in a copy of it, and counts them: a suite that silently ran fewer
// tests than its files declare has not passed.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromRoot } from "../build/project.mjs";

/** @typedef {{ cwd: string, env: NodeJS.ProcessEnv }} Host */

export const VITEST = fromRoot("node_modules", "vitest", "vitest.mjs");

/**
 * The tests at the top level of these files. Loops and subtests add more.
 * @type {(host: Host, files: string[]) => number}
 */
function declaredTests({ cwd }, files) {
  const sources = files.map((file) => readFileSync(join(cwd, "tests", file), "utf8"));
  return sources.join("\n").match(/^test\(/gm)?.length ?? NaN;
}

/** @type {(label: string, passed: number, failed: number, expected: number) => void} */
function checkTotals(label, passed, failed, expected) {
  console.log(`${label}: ${passed} pass, ${failed} fail`);
  assert.ok(passed >= expected && failed === 0, `${label}: expected at least ${expected} pass, 0 fail`);
}

/** @type {(host: Host, label: string, files: string[]) => void} */
function runNodeTests(host, label, files) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ["--experimental-strip-types", "--test", "--test-reporter=spec", ...files.map((file) => `tests/${file}`)],
    { ...host, env: { ...host.env, FORCE_COLOR: undefined }, encoding: "utf8", maxBuffer: Infinity },
  );
  // The reporter ends with the totals, and then each failure in full.
  if (status !== 0) console.error(stdout.slice(Math.max(0, stdout.search(/^ℹ tests \d+$/m))), stderr);
  const total = (/** @type {string} */ name) =>
    Number(new RegExp(`^ℹ ${name} (\\d+)$`, "m").exec(stdout)?.[1]);
  checkTotals(label, total("pass"), total("fail") + total("cancelled"), declaredTests(host, files));
}

/** @param {Host} host */
export function runModuleSuites(host) {
  for (const name of ["locks", "threads", "thread-reconciler"]) {
    runNodeTests(host, name, [`${name}.test.ts`]);
  }
}

/** @param {Host} host */
export function runWholeSuite(host) {
  const files = readdirSync(join(host.cwd, "tests")).filter((name) => name.endsWith(".test.ts"));
  runNodeTests(host, "whole suite", files);
}

/**
 * Uses the vitest configuration in the host's root.
 * @param {Host} host
 */
export function runModuleSuitesUnderVitest(host) {
  const report = join(host.cwd, "vitest-report.json");
  const reporters = ["--reporter=dot", "--reporter=json", `--outputFile=${report}`];
  const { status } = spawnSync(process.execPath, [VITEST, "run", ...reporters], {
    ...host,
    stdio: "inherit",
  });
  const { numPassedTests, numFailedTests } = JSON.parse(readFileSync(report, "utf8"));
  checkTotals(
    "under vitest",
    numPassedTests,
    numFailedTests,
    declaredTests(host, ["locks.test.ts", "threads.test.ts"]),
  );
  assert.equal(status, 0, "vitest failed");
}

/** @param {Host} host */
export function runTypeCheck(host) {
  const tsc = join(host.cwd, "node_modules", "typescript", "bin", "tsc");
  execFileSync(process.execPath, [tsc, "--noEmit"], { ...host, stdio: "inherit" });
  console.log("tsc --noEmit: clean");
}

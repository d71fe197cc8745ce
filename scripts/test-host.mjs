// Tests the addon against a real pi-telegram: `npm run test:host [-- STEP...]`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import { fromRoot, run } from "./build/project.mjs";
import { addPackage, copyHost, isolatedEnvironment, readyTrees, runCommandLine } from "./host/checkout.mjs";
import { writeSamples } from "./host/manual.mjs";
import {
  runModuleSuites,
  runModuleSuitesUnderVitest,
  runTypeCheck,
  runWholeSuite,
  VITEST,
} from "./host/suites.mjs";

/** @typedef {import("./host/suites.mjs").Host} Host */

/** @param {(host: Host) => void} check */
function inCopy(check) {
  const scratch = mkdtempSync(join(tmpdir(), "test-host-"));
  try {
    check({ cwd: copyHost(join(scratch, "host")), env: isolatedEnvironment(join(scratch, "home")) });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** @param {((host: Host) => void)[]} checks */
function inSwappedCopy(...checks) {
  inCopy((host) => {
    const changes = () => execFileSync("git", ["status", "--porcelain"], { ...host, encoding: "utf8" });
    assert.equal(changes(), "", "the checkout has changes of its own");
    runCommandLine(host.env, "swap", host.cwd);
    assert.notEqual(changes(), "", "the swap changed nothing");
    for (const check of checks) check(host);
    runCommandLine(host.env, "restore", host.cwd);
    assert.equal(changes(), "");
    console.log("after restore: git shows no change");
  });
}

/** @param {Host} host */
function throughVitestAlias(host) {
  addPackage(host.cwd, "pi-telegram-native", fromRoot());
  addPackage(host.cwd, "vitest", fromRoot("node_modules", "vitest"));
  writeSamples(host.cwd, "vitest.config.mjs", "tests/node-test.mjs", "tests/native-threads.mjs");
  // The suites would pass on the originals too. Breaking those shows that the alias is at work.
  const factories = { locks: "createTelegramLockRuntime", threads: "createTelegramTopicTargetStore" };
  for (const [module, factory] of Object.entries(factories)) {
    const breakage = `if (globalThis.__vitest_worker__) ${factory} = undefined;\n`;
    appendFileSync(join(host.cwd, "lib", `${module}.ts`), breakage);
  }
  runModuleSuitesUnderVitest(host);
}

/** @param {Host} host */
function throughDependency(host) {
  addPackage(host.cwd, "pi-telegram-native", fromRoot());
  renameSync(join(host.cwd, "lib", "threads.ts"), join(host.cwd, "lib", "threads-base.ts"));
  writeSamples(host.cwd, "lib/locks.ts", "lib/threads.ts");
  runModuleSuites(host);
  runTypeCheck(host);
}

/** @type {Map<string, () => void>} */
const STEPS = new Map([
  ["modules", () => inSwappedCopy(runModuleSuites)],
  ["suite", () => inSwappedCopy(runWholeSuite, runTypeCheck)],
  ["vitest", () => inCopy(throughVitestAlias)],
  ["direct", () => inCopy(throughDependency)],
]);
// Our own tests that need the host: one step for each folder.
for (const name of readdirSync(fromRoot("__test__", "host"))) {
  const config = fromRoot("scripts", "host", "vitest.config.mjs");
  STEPS.set(name, () => run(process.execPath, VITEST, "run", "--config", config, `__test__/host/${name}`));
}

function main() {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { "no-build": { type: "boolean" } },
  });
  const unknown = positionals.find((name) => !STEPS.has(name));
  if (unknown) throw new Error(`Unknown step "${unknown}". The steps are ${[...STEPS.keys()].join(", ")}.`);
  const [checkout, ...trees] = readyTrees();
  // The steps run in other folders, where a relative path would be wrong.
  Object.assign(process.env, { PI_TELEGRAM_DIR: checkout, PI_TELEGRAM_TREES: trees.join(delimiter) });
  if (!values["no-build"]) run(process.execPath, fromRoot("scripts", "build.mjs"));

  const failed = [];
  for (const [name, step] of STEPS) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    console.log(`\n== ${name}`);
    try {
      step();
    } catch (error) {
      console.error(String(error));
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new Error(`Failed steps: ${failed.join(", ")}.`);
  console.log("\nEvery step passed.");
}

try {
  main();
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
}

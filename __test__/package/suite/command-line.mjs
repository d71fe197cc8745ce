import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTelegramLockRuntime } from "pi-telegram-native/locks";
import { PACKAGE_ROOT, require, succeed, test } from "../support/harness.mjs";

const CLI = join(PACKAGE_ROOT, require("pi-telegram-native/package.json").bin["pi-telegram-native"]);

/** Runs scripts with `folder` as the home and the agent folder, so that no real install is found. */
function runnerIn(folder) {
  const homes = { HOME: folder, USERPROFILE: folder, PI_CODING_AGENT_DIR: folder };
  const env = { ...process.env, ...homes, PI_TELEGRAM_NATIVE: "require" };
  return (...args) => succeed(process.execPath, args, { cwd: folder, env }).trim();
}

/** The small host of the command line's tests, where Pi would have cloned it. */
function installHost(folder) {
  const host = join(folder, "git", "example.invalid", "llblab", "pi-telegram");
  mkdirSync(join(host, "lib"), { recursive: true });
  for (const name of ["locks.ts", "paths.ts"]) {
    copyFileSync(new URL(`../small-host/${name}`, import.meta.url), join(host, "lib", name));
  }
  const manifest = { name: "@llblab/pi-telegram", version: "0.46.0", type: "module" };
  writeFileSync(join(host, "package.json"), JSON.stringify(manifest));
  writeFileSync(
    join(host, "who.js"),
    `import { withTelegramFileTransaction } from "./lib/locks.ts";
    console.log(String(withTelegramFileTransaction).includes("isAbandoned") ? "original" : "addon");`,
  );
  return host;
}

const runsTypeScript = process.features.typescript || process.versions.bun;

test("the Pi extension puts the addon into a host, and restore takes it out", ({ folder }) => {
  const run = runnerIn(folder);
  const host = installHost(folder);
  const listing = () => readdirSync(host, { recursive: true }).sort();
  const before = listing();

  const [entry] = require("pi-telegram-native/package.json").pi.extensions;
  const said = run(require.resolve("./one-session.mjs"), join(PACKAGE_ROOT, entry), host);
  assert.match(said, /will be active after \/reload/);
  assert.match(run(CLI, "swap"), /Already swapped/);
  if (runsTypeScript) assert.equal(run(join(host, "who.js")), "addon");

  run(CLI, "restore");
  if (runsTypeScript) assert.equal(run(join(host, "who.js")), "original");
  assert.deepEqual(listing(), before);
});

test("status names the leader", ({ folder }) => {
  const locksPath = join(folder, "tmp", "telegram", "owners.json");
  createTelegramLockRuntime({ locksPath }).acquire({ cwd: "/project" });
  assert.match(runnerIn(folder)(CLI, "status", "--json"), new RegExp(`"pid": ?${process.pid}\\b`));
});

// One sample for start.mjs: loads a host's replaceable modules, and then our extension if it is given.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createJiti } from "jiti";

const [host = "", extension] = process.argv.slice(2);
/** @type {string[]} */
const notices = [];
const createLoader = () => createJiti(import.meta.url, { moduleCache: false });

/** @param {() => Promise<unknown>} action */
async function time(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Loads the extension and runs its whole check, which `require` makes it do at once. */
async function startExtension(/** @type {string} */ path) {
  /** @type {typeof import("../pi-telegram-native.mjs").default} */
  const factory = await createLoader().import(path, { default: true });
  const ui = {
    notify: (/** @type {string} */ text) => void notices.push(text),
    select: async () => undefined,
  };
  const ctx = { cwd: host, hasUI: true, isProjectTrusted: () => true, ui };
  factory({
    on: (event, handler) => event === "session_start" && handler({ reason: "startup" }, ctx),
    registerCommand() {},
    getCommands: () => [{ name: "telegram-connect", source: "extension", sourceInfo: { path: host } }],
  });
}

// Pi has loaded Node's modules, and used its loader, long before it comes to the host.
await Promise.all(["crypto", "os", "child_process"].map((name) => import(`node:${name}`)));
const isCompiled = existsSync(join(host, "dist"));
await createLoader().import(join(host, isCompiled ? "dist/lib/paths.js" : "lib/paths.ts"));

const modules = await time(() =>
  createLoader().import(join(host, isCompiled ? "dist/lib/locks.js" : "lib/threads.ts")),
);
const times = { modules, extension: extension && (await time(() => startExtension(extension))) };
for (const text of notices) assert.match(text, /is active/);
console.log(JSON.stringify(times));

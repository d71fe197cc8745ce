// The two sides of each row: a release's own modules, and a swapped copy of the same release.
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** @typedef {import("../index.js").TelegramStorage & import("../index.js").TelegramLocksBeyondStorage & import("../index.js").TelegramThreads} Api */
/** @typedef {{ version: string, original: string, swapped: string }} Host */

/** The original comes first wherever both are listed. */
export const SIDES = /** @type {const} */ (["original", "swapped"]);

/**
 * Loads the modules that Pi would load from a tree.
 * @param {string} tree
 * @returns {Promise<Api>}
 */
export async function load(tree) {
  const present = (/** @type {string[]} */ ...files) =>
    files
      .map((file) => join(tree, file))
      .filter(existsSync)
      .slice(0, 1);
  const files = [...present("dist/lib/locks.js", "lib/locks.ts"), ...present("lib/threads.ts")];
  return Object.assign({}, ...(await Promise.all(files.map((file) => import(pathToFileURL(file).href)))));
}

/** A new agent folder on the file system under test, and pi-telegram's folder in it. @param {Api} api */
export function newAgent(api) {
  const agent = mkdtempSync(join(tmpdir(), "agent-"));
  const folder = join(agent, "tmp", "readTelegramRuntimeState" in api ? "pi-telegram" : "telegram");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return { agent, folder };
}

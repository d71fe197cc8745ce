// Scratch copies of the checkout in PI_TELEGRAM_DIR and the trees in PI_TELEGRAM_TREES, which are only ever read.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fromRoot } from "../build/project.mjs";

/** @param {string} tree */
export function versionOf(tree) {
  return String(JSON.parse(readFileSync(join(tree, "package.json"), "utf8")).version);
}

/** @param {string} tree */
function requireUnswapped(tree) {
  if (!existsSync(join(tree, "pi-telegram-native"))) return tree;
  throw new Error(`${tree} is swapped, so it cannot serve as the original. Restore it first.`);
}

/** The checkout's path, after a check that it can be tested here. */
export function requireCheckout() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 22 || (major === 22 && minor < 19)) {
    throw new Error(
      `pi-telegram and Pi need Node 22.19 or later, and this is Node ${process.versions.node}.`,
    );
  }
  const checkout = resolve(process.env.PI_TELEGRAM_DIR ?? "");
  const isReady = ["tests/locks.test.ts", "node_modules"].every((name) => existsSync(join(checkout, name)));
  if (!isReady || !/^0\.(2[89]|3[0-6])\./.test(versionOf(checkout))) {
    throw new Error(
      `Set PI_TELEGRAM_DIR to a git checkout of pi-telegram 0.28.0 to 0.36.10, with its dependencies installed.`,
    );
  }
  return requireUnswapped(checkout);
}

/** The checkout, and each further tree. One of those needs only a release's locks module and what that imports. */
export function readyTrees() {
  const further = (process.env.PI_TELEGRAM_TREES ?? "").split(delimiter).filter(Boolean);
  return [requireCheckout(), ...further.map((tree) => requireUnswapped(resolve(tree)))];
}

/**
 * Copies a tree, by default the checkout, and returns `destination`.
 * @param {string} destination
 */
export function copyHost(destination, tree = requireCheckout()) {
  const dependencies = join(tree, "node_modules");
  cpSync(tree, destination, { recursive: true, filter: (path) => path !== dependencies });
  if (!existsSync(dependencies)) return destination;
  // One link for each package, so that what is added or cached here does not land in the checkout.
  mkdirSync(join(destination, "node_modules"));
  for (const name of readdirSync(dependencies).filter((entry) => !entry.startsWith("."))) {
    addPackage(destination, name, join(dependencies, name));
  }
  return destination;
}

/**
 * @param {string} host
 * @param {string} name
 * @param {string} folder
 */
export function addPackage(host, name, folder) {
  symlinkSync(folder, join(host, "node_modules", name), "junction");
}

/**
 * An environment in which nothing reaches the user's own agent folder, and the addon must be used.
 * @param {string} home
 * @returns {NodeJS.ProcessEnv}
 */
export function isolatedEnvironment(home) {
  mkdirSync(home, { recursive: true });
  const { PI_CODING_AGENT_DIR: _, ...inherited } = process.env;
  return { ...inherited, HOME: home, USERPROFILE: home, PI_TELEGRAM_NATIVE: "require" };
}

/**
 * Runs the built command line and returns what it printed. Throws if it fails.
 * @param {NodeJS.ProcessEnv} env
 * @param {string[]} args
 */
export function runCommandLine(env, ...args) {
  return execFileSync(process.execPath, [fromRoot("dist", "cli.cjs"), ...args], { env, encoding: "utf8" });
}

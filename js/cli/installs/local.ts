/** Finds the installs that Pi would load, by reading files alone. This runs at every start of Pi. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "./context.js";
import { namesIn, realPathOf } from "./files.js";
import { distinct, type Install, installsInPackage } from "./install.js";
import { HOST_PACKAGE } from "./layout.js";
import { readSettings } from "./settings.js";

const KNOWN_PACKAGES = [HOST_PACKAGE, "@llblab/pi-kit"];
// `git/<host>/<owner>/<repository>`, with room for subgroups.
const GIT_DEPTH = 6;

const childrenOf = (folder: string) => namesIn(folder).map((name) => join(folder, name));
const isPackage = (folder: string) => existsSync(join(folder, "package.json"));

/** `seen` holds real paths, and ends a loop of links. */
function packagesBelow(folder: string, depth: number, seen = new Set<string>()): string[] {
  const real = realPathOf(folder);
  if (real === undefined || seen.has(real)) return [];
  seen.add(real);
  if (isPackage(folder)) return [folder];
  if (depth === 0 || existsSync(join(folder, ".git"))) return [];
  return childrenOf(folder).flatMap((child) => packagesBelow(child, depth - 1, seen));
}

/** The package that holds an extension's file or folder. One that holds Pi's own folder does not count. */
export function packageAround(path: string, realBase?: string): string[] {
  for (let folder = realPathOf(path); folder && folder !== realBase; folder = dirname(folder)) {
    if (isPackage(folder)) return [folder];
    if (folder === dirname(folder)) break;
  }
  return [];
}

function installsOfNpm(folder: string, listed: string[]): Install[] {
  const names = [...new Set([...KNOWN_PACKAGES, ...listed])];
  return names.flatMap((name) => installsInPackage(join(folder, "node_modules", name), folder));
}

/** `base` is an agent folder, or a project's `.pi`. */
function installsUnder(base: string): Install[] {
  const realBase = realPathOf(base);
  if (realBase === undefined) return [];
  const { npmPackages, localPaths } = readSettings(base);
  const git = join(base, "git");
  const extensions = [join(base, "extensions"), ...localPaths].flatMap((path) =>
    isPackage(path) ? [path] : [path, ...childrenOf(path)],
  );
  const usersPackages = new Set(extensions.flatMap((path) => packageAround(path, realBase)));
  return [
    ...installsOfNpm(join(base, "npm"), npmPackages),
    ...(basename(dirname(base)) === ".omp" ? installsOfNpm(join(base, "..", "plugins"), []) : []),
    ...packagesBelow(git, GIT_DEPTH).flatMap((folder) => installsInPackage(folder, git)),
    ...[...usersPackages].flatMap((folder) => installsInPackage(folder)),
  ];
}

export function findLocalInstalls({ agentFolders, project }: Context): Install[] {
  const bases = project === undefined ? agentFolders : [...agentFolders, join(project, ".pi")];
  return distinct(bases.flatMap(installsUnder));
}

/** Pi looks in the global npm root for a package that the user's settings list and its own folder lacks. */
export function packagesSoughtGlobally(agent: string): string[] {
  return readSettings(agent).npmPackages.filter(
    (name) => KNOWN_PACKAGES.includes(name) && !existsSync(join(agent, "npm", "node_modules", name)),
  );
}

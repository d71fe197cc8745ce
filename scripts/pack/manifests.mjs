// The package.json files as they are published. The committed one is private and names no platform
// package, because `npm ci` fails on an optional dependency that is not published yet.
import { readdirSync, readFileSync } from "node:fs";
import { packageName } from "../build/platform.mjs";
import { fromRoot } from "../build/project.mjs";

/** @param {string[]} folder */
const readManifest = (...folder) => JSON.parse(readFileSync(fromRoot(...folder, "package.json"), "utf8"));

export const PLATFORMS = readdirSync(fromRoot("npm")).filter((name) => !name.startsWith("."));

/** The registry accepts provenance only from the repository that a package names. */
function repository() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return server && name ? { type: "git", url: `git+${server}/${name}.git` } : undefined;
}

/** @param {string[]} platforms Those that are packed with it. It sends npm to look for no others. */
export function mainManifest(platforms) {
  const manifest = readManifest();
  for (const field of ["private", "scripts", "prettier", "devDependencies"]) delete manifest[field];
  return {
    ...manifest,
    repository: repository(),
    optionalDependencies: Object.fromEntries(
      platforms.map((platform) => [packageName(platform), manifest.version]),
    ),
  };
}

/** @param {string} platform */
export function platformManifest(platform) {
  const { version, license, engines } = readManifest();
  return { ...readManifest("npm", platform), version, license, engines, repository: repository() };
}

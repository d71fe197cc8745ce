// The licences of the libraries in a binary or a bundle ask that their notices go with it.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fromRoot } from "../build/project.mjs";

/** @typedef {{ name: string, version: string, license: string, authors: string[], source: string | null, manifest_path: string }} Crate */

/** @param {string[]} args */
const cargo = (...args) =>
  execFileSync("cargo", [...args, "--locked"], { cwd: fromRoot(), encoding: "utf8", maxBuffer: 2 ** 28 });

/**
 * @param {{ name: string, version: string, license: string, authors?: string[] }} library
 * @param {string} folder
 */
function noticeOf({ name, version, license, authors = [] }, folder) {
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  return [`==== ${name} ${version} (${license})`, authors.join(", "), ...texts].filter(Boolean).join("\n\n");
}

/** @param {string} triple */
export function noticesOfCrates(triple) {
  const tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", `--target=${triple}`);
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  /** @type {Crate[]} */
  const crates = JSON.parse(cargo("metadata", "--format-version=1", `--filter-platform=${triple}`)).packages;
  const notices = crates
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map((crate) => noticeOf(crate, dirname(crate.manifest_path)));
  return `${notices.join("\n\n")}\n`;
}

/** esbuild heads each module of a bundle with a comment that gives its path. */
export function noticesOfBundles() {
  const names = readdirSync(fromRoot("dist"))
    .filter((file) => file.endsWith(".cjs"))
    .map((file) => readFileSync(fromRoot("dist", file), "utf8"))
    .flatMap((bundle) => [...bundle.matchAll(/^\/\/ \S*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)])
    .map(([, name = ""]) => name);
  const notices = [...new Set(names)].map((name) => {
    const folder = fromRoot("node_modules", name);
    return noticeOf(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")), folder);
  });
  return `${notices.join("\n\n")}\n`;
}

// Installs the package in an empty folder, as a user would, and runs __test__/package there:
//   npm run test:package -- (DIR of tarballs | git URL) [--runtime PROGRAM]...
// It needs only Node, so that it can test release artifacts on any machine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { fromCaller, fromRoot, npm } from "./build/project.mjs";

const { name, version } = JSON.parse(readFileSync(fromRoot("package.json"), "utf8"));
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { runtime: { type: "string", multiple: true, default: [process.execPath] } },
});
const [source] = positionals;
if (!source) throw new Error("Usage: npm run test:package -- (DIR | git URL) [--runtime PROGRAM]...");

function environmentWithoutRust() {
  // Windows spells it Path.
  const key = Object.keys(process.env).find((each) => each.toUpperCase() === "PATH") ?? "PATH";
  const hasRust = (/** @type {string} */ folder) =>
    ["cargo", "cargo.exe", "rustc", "rustc.exe"].some((program) => existsSync(join(folder, program)));
  const folders = (process.env[key] ?? "").split(delimiter).filter((folder) => !hasRust(folder));
  return { ...process.env, [key]: [...folders, dirname(process.execPath)].join(delimiter) };
}

const project = {
  cwd: mkdtempSync(join(tmpdir(), "pi-telegram-native-user-")),
  env: environmentWithoutRust(),
};
const modules = join(project.cwd, "node_modules");

/** @param {object} manifest */
const writeManifest = (manifest) =>
  writeFileSync(join(project.cwd, "package.json"), JSON.stringify(manifest));

/**
 * Offers npm every platform's tarball in `folder`, and leaves the choice to it.
 * @param {string} folder
 */
function installTarballs(folder) {
  /** @type {(...parts: string[]) => string} */
  const tarballOf = (...parts) => join(folder, `${[name, ...parts, version].join("-")}.tgz`);
  assert.ok(existsSync(tarballOf()), `${tarballOf()} is missing`);
  const optionalDependencies = Object.fromEntries(
    readdirSync(fromRoot("npm"))
      .filter((platform) => existsSync(tarballOf(platform)))
      .map((platform) => [`@${name}/${platform}`, `file:${tarballOf(platform)}`]),
  );
  writeManifest({ dependencies: { [name]: `file:${tarballOf()}` }, optionalDependencies });
  npm(["install", "--offline", "--ignore-scripts", "--no-audit", "--no-fund"], project);

  const picked = readdirSync(join(modules, `@${name}`));
  assert.equal(picked.length, 1, `npm should install one platform package, and chose [${picked}]`);
  const manifest = JSON.parse(readFileSync(join(modules, name, "package.json"), "utf8"));
  assert.equal(manifest.optionalDependencies[`@${name}/${picked}`], version);
  assert.equal(manifest.scripts, undefined);
  const binaries = readdirSync(join(modules, name, "dist")).filter((file) => file.endsWith(".node"));
  assert.deepEqual(binaries, [], "the main package should have no binary");
}

/** @param {string} url */
function installFromGit(url) {
  writeManifest({});
  // From version 12, npm refuses a git URL without this option.
  npm(["install", "--allow-git=root", "--no-audit", "--no-fund", url], { cwd: project.cwd });
}

/** @param {string} runtime */
function runSuite(runtime) {
  const files = readdirSync(join(project.cwd, "suite")).map((file) => `./suite/${file}`);
  // One file at a time, because each starts several processes of its own.
  const command = basename(runtime).startsWith("bun")
    ? ["test"]
    : ["--test", "--test-reporter=spec", "--test-concurrency=1"];
  console.log(`\nThe package suite on ${runtime}`);
  execFileSync(runtime, [...command, ...files], { ...project, stdio: "inherit" });
}

try {
  if (source.startsWith("git+")) installFromGit(source);
  else installTarballs(fromCaller(source));
  npm(["exec", "--offline", "--no", "--", name, "--version"], project);
  cpSync(fromRoot("__test__", "package"), project.cwd, { recursive: true });
  cpSync(fromRoot("__test__", "cli", "support", "small-host"), join(project.cwd, "small-host"), {
    recursive: true,
  });
  values.runtime.forEach(runSuite);
} finally {
  rmSync(project.cwd, { recursive: true, force: true, maxRetries: 5 });
}

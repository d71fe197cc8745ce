// Writes the tarballs that are published: npm run pack:local -- DIR [--binaries FOLDER]
// With FOLDER it packs each platform whose binary is there, and otherwise this machine's build.
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { tripleOf } from "./build/addon.mjs";
import { binaryName, currentPlatform } from "./build/platform.mjs";
import { fromCaller, fromRoot, npm } from "./build/project.mjs";
import { mainManifest, platformManifest, PLATFORMS } from "./pack/manifests.mjs";
import { noticesOfBundles, noticesOfCrates } from "./pack/notices.mjs";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { binaries: { type: "string" } },
});
if (!positionals[0] || positionals.length > 1)
  throw new Error("Usage: npm run pack:local -- DIR [--binaries FOLDER]");
const destination = fromCaller(positionals[0]);
const binaries = values.binaries ? fromCaller(values.binaries) : fromRoot("dist");

/**
 * @param {object} manifest
 * @param {(folder: string) => void} fill
 */
function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), "pi-telegram-native-pack-"));
  try {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    cpSync(fromRoot("LICENSE"), join(folder, "LICENSE"));
    fill(folder);
    npm(["pack", "--loglevel=warn", "--pack-destination", destination], { cwd: folder });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const wanted = values.binaries ? PLATFORMS : PLATFORMS.filter((platform) => platform === currentPlatform());
const platforms = wanted.filter((platform) => existsSync(join(binaries, binaryName(platform))));
if (platforms.length === 0) throw new Error(`${binaries} has no binary for a platform in npm/.`);
mkdirSync(destination, { recursive: true });

const main = mainManifest(platforms);
pack(main, (folder) => {
  const filter = (/** @type {string} */ path) => existsSync(path) && !path.endsWith(".node");
  for (const name of [...main.files, "README.md"])
    cpSync(fromRoot(name), join(folder, name), { recursive: true, filter });
  writeFileSync(join(folder, "dist", "THIRD-PARTY-NOTICES"), noticesOfBundles());
});

for (const platform of platforms) {
  const manifest = platformManifest(platform);
  pack(manifest, (folder) => {
    cpSync(join(binaries, binaryName(platform)), join(folder, binaryName(platform)));
    writeFileSync(
      join(folder, "README.md"),
      `${manifest.description}. Install \`${main.name}\`, which picks it.\n`,
    );
    writeFileSync(join(folder, "THIRD-PARTY-NOTICES"), noticesOfCrates(tripleOf(platform)));
  });
}

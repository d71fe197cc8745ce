import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { binaryName, currentPlatform } from "./platform.mjs";
import { fromRoot, run } from "./project.mjs";

const OLDEST_GLIBC = "2.17";

/** Rust's target for each folder of npm/. */
const TRIPLES = new Map([
  ["linux-x64-gnu", "x86_64-unknown-linux-gnu"],
  ["linux-arm64-gnu", "aarch64-unknown-linux-gnu"],
  ["linux-x64-musl", "x86_64-unknown-linux-musl"],
  ["linux-arm64-musl", "aarch64-unknown-linux-musl"],
  ["darwin-x64", "x86_64-apple-darwin"],
  ["darwin-arm64", "aarch64-apple-darwin"],
  ["win32-x64-msvc", "x86_64-pc-windows-msvc"],
  ["win32-arm64-msvc", "aarch64-pc-windows-msvc"],
  ["android-arm64", "aarch64-linux-android"],
]);

/** @param {string[]} segments */
const fromTarget = (...segments) =>
  resolve(fromRoot(), process.env.CARGO_TARGET_DIR ?? "target", ...segments);

/** @param {string} platform */
export function tripleOf(platform) {
  const triple = TRIPLES.get(platform);
  if (triple) return triple;
  throw new Error(`There is no platform ${platform}. Choose from ${[...TRIPLES.keys()].join(", ")}.`);
}

/**
 * Copies what cargo has built into `folder`, under the loader's name for it.
 * @param {string} platform
 * @param {string} folder
 * @param {string} [triple] For a build that named its target.
 */
function collect(platform, folder, triple = "") {
  const library = platform.startsWith("win32")
    ? "pi_telegram_native.dll"
    : `libpi_telegram_native.${platform.startsWith("darwin") ? "dylib" : "so"}`;
  const destination = join(folder, binaryName(platform));
  mkdirSync(folder, { recursive: true });
  // Writing into a library that a running process has mapped would crash that process.
  rmSync(destination, { force: true });
  copyFileSync(fromTarget(triple, "release", library), destination);
}

/** The types that `src/binding/convert.rs` converts by hand, which napi knows only by name. */
const DECLARATIONS_HEADER = `// Built from src/ by \`npm run build\`.
type FilePath = string
type Lenient<T> = T | undefined
type Epoch = number | string
type Shallow = unknown
`;

/** Compiles the crate for this machine, puts it where the loader looks first, and declares its exports. */
export async function buildAddon() {
  // napi's macros write here while the crate compiles, so it lives and dies with cargo's own cache.
  const typeDefDir = fromTarget("release", "napi-types");
  mkdirSync(typeDefDir, { recursive: true });
  process.env.NAPI_TYPE_DEF_TMP_FOLDER = typeDefDir;
  run("cargo", "build", "--release", "--locked");
  collect(currentPlatform(), fromRoot("dist"));
  const { generateTypeDef } = await import("@napi-rs/cli");
  const { dts } = await generateTypeDef({
    typeDefDir,
    cwd: fromRoot(),
    dtsHeader: DECLARATIONS_HEADER,
    constEnum: false,
  });
  writeFileSync(fromRoot("js", "binding.d.ts"), dts);
}

/**
 * Compiles a platform's binary for release. Zig links those for Linux, so that they do not depend on
 * this machine's C library, and those for macOS where there is no Xcode.
 * @param {string} platform
 * @param {string} folder
 */
export function buildTarget(platform, folder) {
  const triple = tripleOf(platform);
  const target = platform.endsWith("-gnu") ? `${triple}.${OLDEST_GLIBC}` : triple;
  const needsZig =
    platform.startsWith("linux") || (platform.startsWith("darwin") && process.platform !== "darwin");
  run("cargo", needsZig ? "zigbuild" : "build", "--release", "--locked", "--target", target);
  collect(platform, folder, triple);
}

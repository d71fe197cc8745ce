/** Finds this machine's binary, without loading it. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { binaryName, currentPlatform, packageName } from "./platform.js";

/** A binary beside the bundle, from a build or a swap, comes before the platform's package. */
export function resolveBinaryPath(): string {
  const platform = currentPlatform();
  const local = join(__dirname, binaryName(platform));
  if (existsSync(local)) return local;
  try {
    // A program compiled by Bun reads no package.json, so it finds a package's file only by name.
    return require.resolve(`${packageName(platform)}/${binaryName(platform)}`);
  } catch (cause) {
    throw new Error(
      `pi-telegram-native has no binary for ${platform}. If it is a clone, run "npm run build" in it, ` +
        `which needs Rust. If it is a package, install it again from the same source, on this machine ` +
        `and with optional dependencies (--include=optional).`,
      { cause },
    );
  }
}

/** The modules that a swap can replace, and the names of what it adds to a host. */
import type { TelegramHostGeneration } from "../../locks/generations.js";

export const HOST_PACKAGE = "@llblab/pi-telegram";

/** One module of the host, by its path from the host's root. */
export interface HostModule {
  kind: "locks" | "threads";
  file: string;
}

const LOCKS: HostModule = { kind: "locks", file: "lib/locks.ts" };
const COMPILED_LOCKS: HostModule = { kind: "locks", file: "dist/lib/locks.js" };
const THREADS: HostModule = { kind: "threads", file: "lib/threads.ts" };

export const ALL_MODULES = [LOCKS, COMPILED_LOCKS, THREADS];

/** The untouched module stays beside its shim, where its relative imports still resolve. */
export function originalOf(file: string): string {
  return file.replace(/\.[jt]s$/, ".unswapped$&");
}

/**
 * A module that looks at its own URL would go wrong under another name. Its shim imports this copy of the
 * original instead, in which `import.meta` gives the name that it had.
 */
export function relocatedOf(file: string): string {
  return file.replace(/\.[jt]s$/, ".relocated$&");
}

/** Holds the library and the binary. Renaming it into place or away switches every shim at once. */
export const ADDON_FOLDER = "pi-telegram-native";
export const LIBRARY_FILE = "index.cjs";
export const MANIFEST_FILE = "swap.json";

/** Followed by the PID of the command that works in it. */
export const WORK_FOLDER_PREFIX = ".pi-telegram-native.work.";

export interface Manifest {
  addonVersion: string;
  hostVersion: string;
  /** The generation that the host was judged to be of. */
  generation: TelegramHostGeneration;
  /** The SHA-256 of each other file in the folder, by name. */
  sha256: Record<string, string>;
  /** The SHA-256 of each module that has a shim, by its path from the host's root. */
  originals: Record<string, string>;
}

/** The modules that a swap gave a shim. Version 0.1.0 did not list them, and swapped only two releases. */
export function swappedFilesOf({ originals, hostVersion }: Partial<Manifest>): string[] {
  if (originals) return Object.keys(originals);
  return [LOCKS.file, hostVersion === "0.36.10" ? THREADS.file : COMPILED_LOCKS.file];
}

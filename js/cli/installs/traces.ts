/** What a swap has left in an install. Every path here is from the install's root. */
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { namesIn, readIfPresent, unlessUnreadable } from "./files.js";
import {
  ADDON_FOLDER,
  ALL_MODULES,
  LIBRARY_FILE,
  MANIFEST_FILE,
  originalOf,
  relocatedOf,
  WORK_FOLDER_PREFIX,
} from "./layout.js";

export interface Traces {
  shims: string[];
  shimsWithoutOriginal: string[];
  /** Originals whose shim is gone or was never written, and every relocated copy. */
  spares: string[];
  hasAddon: boolean;
  workFolders: string[];
}

/** Starts the name of what a command has taken out of use, and has yet to delete. */
export const TRASH_PREFIX = ".pi-telegram-native.trash.";

const SIGNATURE = "Written by `pi-telegram-native swap`";
const SOURCE_FILE = /(?<!\.d)\.[cm]?[jt]s$/;
const QUOTED_COPY = /["'`](\.[^"'`\n]*\.(?:unswapped|relocated))(?:\.[jt]s)?["'`]/g;

/** Only ASCII is looked for, and without its zero bytes that reads the same in UTF-16. */
function asciiOf(path: string): string | undefined {
  return readIfPresent(path)?.toString("latin1").replaceAll("\0", "");
}

/** Git, an editor or a formatter may have changed the shim, so no position or line ending is relied on. */
function isShim(root: string, file: string): boolean {
  const text = asciiOf(join(root, file));
  if (text === undefined) return false;
  if (text.trim() === "") return existsSync(join(root, originalOf(file)));
  return text.includes(SIGNATURE) || (text.includes("PI_TELEGRAM_NATIVE") && text.search(QUOTED_COPY) >= 0);
}

/** A folder of that name could be the user's own, such as a clone of this project. */
function isOurFolder(folder: string): boolean {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false;
  const names = readdirSync(folder);
  return (
    names.includes(MANIFEST_FILE) || names.every((name) => name === LIBRARY_FILE || name.endsWith(".node"))
  );
}

export function workFoldersIn(root: string): string[] {
  return namesIn(root).filter((name) => name.startsWith(WORK_FOLDER_PREFIX));
}

export function trashIn(root: string): string[] {
  return namesIn(root).filter((name) => name.startsWith(TRASH_PREFIX));
}

export function tracesIn(root: string): Traces {
  const exists = (file: string) => existsSync(join(root, file));
  const files = ALL_MODULES.map(({ file }) => file);
  const shims = files.filter((file) => isShim(root, file));
  const unshimmed = files.filter((file) => !shims.includes(file));
  return {
    shims,
    shimsWithoutOriginal: shims.filter((file) => !exists(originalOf(file))),
    spares: [...unshimmed.map(originalOf), ...files.map(relocatedOf)].filter(exists),
    hasAddon: isOurFolder(join(root, ADDON_FOLDER)),
    workFolders: workFoldersIn(root),
  };
}

function sourcesIn(root: string, folder: string): string[] {
  const entries = unlessUnreadable(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules" || path === ADDON_FOLDER) return [];
    if (entry.isDirectory()) return sourcesIn(root, path);
    return SOURCE_FILE.test(entry.name) ? [path] : [];
  });
}

/** The first file, other than ours, that imports a copy which undoing the swap would take away. */
export function findImporter(root: string, traces: Traces): { importer: string; copy: string } | undefined {
  const copies = [...traces.shims.map(originalOf), ...traces.spares];
  if (copies.length === 0) return undefined;
  for (const importer of sourcesIn(root, ".")) {
    if (traces.shims.includes(importer) || copies.includes(importer)) continue;
    for (const [, stem] of unlessUnreadable(() => asciiOf(join(root, importer)))?.matchAll(QUOTED_COPY) ??
      []) {
      const copy = copies.find((path) => path.slice(0, -3) === posix.join(importer, "..", stem!));
      if (copy) return { importer, copy };
    }
  }
  return undefined;
}

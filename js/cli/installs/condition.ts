/** What the traces of a swap amount to. */
import { dirname, join } from "node:path";
import { readFields, readIfPresent, realPathOf, sha256 } from "./files.js";
import type { Install } from "./install.js";
import { ADDON_FOLDER, ALL_MODULES, MANIFEST_FILE, type Manifest, swappedFilesOf } from "./layout.js";
import { tracesIn } from "./traces.js";

export type Condition =
  | "original"
  | "swapped"
  /** It was swapped, and then an update replaced some or all of its files. */
  | "reverted"
  /** A swap or a restore began and has not finished. Pi runs the original. */
  | "interrupted"
  /** The addon's files are not the ones that the swap wrote. Pi runs the original. */
  | "damaged"
  /** A shim has lost the original module beside it, so Pi cannot load the extension. */
  | "broken"
  /** The user may not read its modules. */
  | "unreadable";

export function readManifest(root: string): Partial<Manifest> {
  return readFields(join(root, ADDON_FOLDER, MANIFEST_FILE));
}

function isAddonIntact(root: string, manifest: Partial<Manifest>): boolean {
  const sums = Object.entries(manifest.sha256 ?? {});
  const matches = ([name, sum]: [string, string]) =>
    sha256(readIfPresent(join(root, ADDON_FOLDER, name)) ?? "") === sum;
  return sums.length > 0 && sums.every(matches);
}

/** Whether every shim and the addon are in place, for this release of the host. */
export function isSwapWhole({ root, version }: Install): boolean {
  const { shims, shimsWithoutOriginal } = tracesIn(root);
  const manifest = readManifest(root);
  return (
    manifest.hostVersion === version &&
    shimsWithoutOriginal.length === 0 &&
    swappedFilesOf(manifest).every((file) => shims.includes(file)) &&
    isAddonIntact(root, manifest)
  );
}

/** `wasSwapped` comes from the install's record, since an update may leave no trace. */
export function conditionOf(install: Install, wasSwapped = false): Condition {
  const { root } = install;
  try {
    if (isSwapWhole(install)) return "swapped";
    const { shims, shimsWithoutOriginal, spares, hasAddon, workFolders } = tracesIn(root);
    if (shimsWithoutOriginal.length > 0) return "broken";
    if (workFolders.length > 0) return "interrupted";
    if (shims.length > 0) return isAddonIntact(root, readManifest(root)) ? "reverted" : "damaged";
    return hasAddon || spares.length > 0 || wasSwapped ? "reverted" : "original";
  } catch {
    return "unreadable";
  }
}

/** A shim finds the addon from its own real path, so it cannot work in a folder that is linked in. */
export function linkedFolderIn(root: string): string | undefined {
  const folders = ALL_MODULES.map(({ file }) => join(root, dirname(file)));
  return folders.find((folder) => (realPathOf(folder) ?? folder) !== folder);
}

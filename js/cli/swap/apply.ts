/**
 * Carries out a swap. Each step is one rename of a finished file, and the shims select their originals
 * until the last one, so a kill at any point leaves a host that runs wholly original or wholly swapped.
 * No file of the host is written to, since a package manager may have hard-linked it to its store.
 */
import { chmodSync, mkdirSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { hasCode } from "../installs/files.js";
import { ADDON_FOLDER, MANIFEST_FILE, originalOf, relocatedOf } from "../installs/layout.js";
import { keepOwner } from "../installs/ownership.js";
import { tracesIn } from "../installs/traces.js";
import { tryLoading } from "./payload.js";
import type { Replacement, SwapPlan } from "./plan.js";
import { undoSwap } from "./undo.js";

/** A finished file or folder, and its place in the host. */
type Move = [staged: string, destination: string];

/** FAT, and some network and container volumes, keep no modes or times and refuse to set them. */
function ifVolumeAllows(set: () => void): void {
  try {
    set();
  } catch (error) {
    if (!hasCode(error, "EPERM", "EACCES", "ENOTSUP", "ENOSYS")) throw error;
  }
}

/** Whoever can use the host must be able to use what a swap adds, whatever this command's umask. */
function matchHost(path: string, mode: number): void {
  ifVolumeAllows(() => chmodSync(path, mode));
  keepOwner(path);
}

function stageFile(path: string, content: Buffer | string, mode: number): void {
  writeFileSync(path, content, { flag: "wx", flush: true });
  matchHost(path, mode);
}

async function stageAddon({ install, addonFiles, manifest }: SwapPlan, workFolder: string): Promise<Move> {
  const folder = join(workFolder, ADDON_FOLDER);
  const { mode } = statSync(install.root);
  mkdirSync(folder);
  matchHost(folder, mode);
  for (const [name, bytes] of addonFiles) stageFile(join(folder, name), bytes, mode & 0o666);
  stageFile(join(folder, MANIFEST_FILE), `${JSON.stringify(manifest, undefined, 2)}\n`, mode & 0o666);
  // The copy can fail where the package did not: the host's file system may forbid executable files.
  await tryLoading(folder);
  return [folder, ADDON_FOLDER];
}

function stageModule({ file, original, stats, relocated, shim }: Replacement, workFolder: string): Move[] {
  const stage = (destination: string, content: Buffer | string): Move => {
    const path = join(workFolder, basename(destination));
    stageFile(path, content, stats.mode);
    return [path, destination];
  };
  const kept = stage(originalOf(file), original);
  ifVolumeAllows(() => utimesSync(kept[0], stats.atime, stats.mtime));
  return [kept, ...(relocated ? [stage(relocatedOf(file), relocated)] : []), stage(file, shim)];
}

/** Judging takes seconds, in which an update or an editor may have written. */
function requireUnchanged({ install: { root }, replacements }: SwapPlan): void {
  const { shims } = tracesIn(root);
  for (const { file, original } of replacements) {
    const current = readFileSync(join(root, shims.includes(file) ? originalOf(file) : file));
    if (!current.equals(original)) throw new Error(`${file} changed during the swap. Try again.`);
  }
}

export async function applySwap(plan: SwapPlan, workFolder: string): Promise<void> {
  const { root } = plan.install;
  const moves = [
    ...plan.replacements.flatMap((replacement) => stageModule(replacement, workFolder)),
    await stageAddon(plan, workFolder),
  ];
  requireUnchanged(plan);
  undoSwap(
    root,
    workFolder,
    moves.map(([, destination]) => destination),
  );
  try {
    for (const [staged, destination] of moves) renameSync(staged, join(root, destination));
  } catch (error) {
    undoSwap(root, workFolder);
    throw error;
  }
}

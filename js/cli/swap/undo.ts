/** Takes a swap out of an install, from any state that a swap, a kill or an update can leave. */
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../installs/files.js";
import { ADDON_FOLDER, originalOf } from "../installs/layout.js";
import { findImporter, type Traces, tracesIn } from "../installs/traces.js";
import { REINSTALL } from "../report/advice.js";
import { discard } from "./work-folder.js";

/** The traces of a swap, after a check that they can be undone. */
export function undoableTracesIn(root: string): Traces {
  const traces = tracesIn(root);
  const [orphan] = traces.shimsWithoutOriginal;
  if (orphan !== undefined) {
    const missing = `${originalOf(orphan)}, the original of ${orphan}, is missing.`;
    throw new Error(`${missing} Reinstall pi-telegram. If Pi fetched it, ${REINSTALL}`);
  }
  const found = findImporter(root, traces);
  if (found) {
    throw new Error(
      `${found.importer} imports ${found.copy}, which would be removed. Take that import out first.`,
    );
  }
  return traces;
}

/** Leaves the files in `toBeReplaced`, so that a Pi that starts during a second swap finds no import missing. */
export function undoSwap(root: string, workFolder: string, toBeReplaced: string[] = []): void {
  const isGoing = (file: string) => !toBeReplaced.includes(file);
  const { hasAddon, shims, spares } = undoableTracesIn(root);
  if (!existsSync(workFolder)) throw new Error("An update or another command has taken over this install.");
  if (hasAddon) {
    // Windows may refuse to rename a folder with a loaded binary in it. Without it, each shim selects its original.
    const binaries = namesIn(join(root, ADDON_FOLDER)).filter((name) => name.endsWith(".node"));
    for (const name of binaries) discard(root, join(ADDON_FOLDER, name));
    discard(root, ADDON_FOLDER);
  }
  // An original only ever replaces a shim. Any other file in that place came from an update, and stays.
  for (const file of shims.filter(isGoing)) renameSync(join(root, originalOf(file)), join(root, file));
  for (const file of spares.filter(isGoing)) discard(root, file);
}

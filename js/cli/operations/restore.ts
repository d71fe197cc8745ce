/** Undoes swaps. Nothing here loads the binary, or runs the install's code. */
import { messageOf } from "../../errors.js";
import type { Context } from "../installs/context.js";
import { requireInstalls } from "../installs/find.js";
import type { Install } from "../installs/install.js";
import { ADDON_FOLDER } from "../installs/layout.js";
import { forgetRemovedInstalls, updateRecord } from "../installs/records.js";
import { type Traces, tracesIn } from "../installs/traces.js";
import { undoableTracesIn, undoSwap } from "../swap/undo.js";
import { emptyTrash, requireWritable, withWorkFolder } from "../swap/work-folder.js";
import { effectOfChanging, failure, type Outcome } from "./outcome.js";
import type { ChangeOptions } from "./swap.js";

function changesFor({ shims, spares, hasAddon }: Traces): string[] {
  const removals = hasAddon ? [...spares, `${ADDON_FOLDER}/`] : spares;
  return [
    ...shims.map((file) => `${file}: the original again`),
    ...removals.map((path) => `${path}: removed`),
  ];
}

function isClean(root: string): boolean {
  const traces = tracesIn(root);
  return changesFor(traces).length === 0 && traces.workFolders.length === 0;
}

function outcomeOf(install: Install, traces: Traces, result: "restored" | "would-restore"): Outcome {
  const details = changesFor(traces);
  return { install, result: details.length > 0 ? result : "already-original", details };
}

/** Returns a warning if it cannot. The originals go back all the same, on a full disk too. */
function rememberRestore(context: Context, install: Install): string[] {
  try {
    updateRecord(context, install, { wish: "restore", last: undefined });
    return [];
  } catch (error) {
    return [`This could not be recorded, so Pi's extension may swap again: ${messageOf(error)}`];
  }
}

async function restoreOne(context: Context, install: Install, isDryRun: boolean): Promise<Outcome> {
  const { root } = install;
  if (!isClean(root)) requireWritable(root);
  if (isDryRun) return outcomeOf(install, undoableTracesIn(root), "would-restore");
  if (isClean(root)) {
    emptyTrash(root);
    const details = rememberRestore(context, install);
    // An extension that began to swap just before the record was written has a work folder by now.
    if (isClean(root)) return { install, result: "already-original", details };
  }
  return withWorkFolder(root, (workFolder) => {
    const traces = undoableTracesIn(root);
    const outcome = outcomeOf(install, traces, "restored");
    // Recorded first, so that the extension does not answer a restore that was killed with a swap.
    outcome.details.push(...rememberRestore(context, install));
    undoSwap(root, workFolder);
    return { ...outcome, takesEffect: effectOfChanging(context, traces.shims) };
  });
}

export async function restoreInstalls(context: Context, options: ChangeOptions = {}): Promise<Outcome[]> {
  const { directory, dryRun = false } = options;
  const outcomes: Outcome[] = [];
  for (const install of await requireInstalls(context, directory)) {
    outcomes.push(await restoreOne(context, install, dryRun).catch((error) => failure(install, error)));
  }
  if (!dryRun) forgetRemovedInstalls(context);
  return outcomes;
}

/** Swaps installs, because the user asked or because Pi has started. */
import { statSync } from "node:fs";
import { messageOf } from "../../errors.js";
import { conditionOf, linkedFolderIn, readManifest } from "../installs/condition.js";
import type { Context } from "../installs/context.js";
import { sha256 } from "../installs/files.js";
import { findPiInstalls, requireInstalls } from "../installs/find.js";
import type { Install } from "../installs/install.js";
import { ADDON_FOLDER, type Manifest, originalOf } from "../installs/layout.js";
import { isUnsafeToRun } from "../installs/ownership.js";
import { isPending, isWanted, stampOf, standingAttempt } from "../installs/pending.js";
import { type Attempt, recordOf, updateRecord } from "../installs/records.js";
import { applySwap } from "../swap/apply.js";
import { readPayload } from "../swap/payload.js";
import { planSwap, Refusal, type SwapPlan } from "../swap/plan.js";
import { emptyTrash, requireWritable, withWorkFolder } from "../swap/work-folder.js";
import { effectOfChanging, failure, hasSucceeded, type Outcome } from "./outcome.js";

export interface ChangeOptions {
  /** The folder of one install. Without it, all that can be found. */
  directory?: string;
  dryRun?: boolean;
}

/** Why no swap can work where this install lies, whatever its code is. */
export function obstacleTo({ root, keeper }: Install): string | undefined {
  if (keeper === "store") {
    return (
      "It is in a package store that other projects share. Install it again without one " +
      "(for pnpm, turn off enableGlobalVirtualStore)."
    );
  }
  const linked = linkedFolderIn(root);
  return linked && `${linked} is a link, from which the addon cannot be found. Make it a real folder.`;
}

/** The checks that come before anything is written or run. */
function requireSwappable(context: Context, install: Install): void {
  if (isUnsafeToRun(context, install.root)) {
    const { uid } = statSync(install.root);
    throw new Error(
      `It belongs to user ${uid}, and a swap runs its code. Run this as that user, not as root.`,
    );
  }
  const obstacle = obstacleTo(install);
  if (obstacle) throw new Refusal(obstacle);
}

function setback(install: Install, error: unknown): Outcome {
  return { ...failure(install, error), ...(error instanceof Refusal && { result: "refused" }) };
}

function outcomeOf(plan: SwapPlan, result: "swapped" | "would-swap"): Outcome {
  const { install, replacements, notes } = plan;
  if (plan.isAlreadyDone) return { install, result: "already-swapped", details: [] };
  const changes = replacements.map(
    ({ file }) => `${file}: uses the addon; the original is ${originalOf(file)}`,
  );
  return { install, result, details: [...changes, `${ADDON_FOLDER}/: the addon`, ...notes] };
}

/** Says what a swap would do, and writes nothing. */
export async function previewSwap(context: Context, install: Install): Promise<Outcome> {
  try {
    requireSwappable(context, install);
    const plan = await planSwap(install, readPayload());
    if (!plan.isAlreadyDone) requireWritable(install.root);
    return outcomeOf(plan, "would-swap");
  } catch (error) {
    return setback(install, error);
  }
}

const buildOf = (manifest: Partial<Manifest>) => manifest.sha256 && sha256(JSON.stringify(manifest.sha256));

async function carryOut(context: Context, install: Install, workFolder: string): Promise<Outcome> {
  const plan = await planSwap(install, readPayload());
  if (plan.isAlreadyDone) return outcomeOf(plan, "swapped");
  const earlier = buildOf(readManifest(install.root)) ?? recordOf(context, install).build;
  await applySwap(plan, workFolder);
  const isUpgrade = earlier !== undefined && earlier !== buildOf(plan.manifest);
  const files = plan.replacements.map(({ file }) => file);
  const takesEffect = isUpgrade ? "restart" : effectOfChanging(context, files);
  return { ...outcomeOf(plan, "swapped"), takesEffect };
}

function remember(context: Context, outcome: Outcome): Outcome {
  const { install, reason } = outcome;
  const result = (hasSucceeded(outcome) ? "swapped" : outcome.result) as Attempt["result"];
  const isRepeat = result !== "swapped" && standingAttempt(context, install)?.result === result;
  try {
    updateRecord(context, install, {
      last: { result, reason, stamp: stampOf(install) },
      ...(result === "swapped" && { wish: "swap", build: buildOf(readManifest(install.root)) }),
    });
  } catch (error) {
    outcome.details.push(`This could not be recorded in the agent folder: ${messageOf(error)}`);
  }
  return isRepeat ? { ...outcome, isRepeat } : outcome;
}

/** What another process settled while this one waited its turn, if anything. */
function settledMeanwhile(context: Context, install: Install): Outcome | undefined {
  if (isPending(context, install)) return undefined;
  if (!isWanted(context, install)) return { install, result: "already-original", details: [] };
  const { result, reason } = recordOf(context, install).last!;
  if (result === "swapped") return { install, result: "already-swapped", details: [] };
  return { install, result, reason, details: [], isRepeat: true };
}

async function swapOne(context: Context, install: Install, isAutomatic: boolean): Promise<Outcome> {
  // The preview turns root down without writing to the user's record.
  if (isUnsafeToRun(context, install.root)) return previewSwap(context, install);
  try {
    requireSwappable(context, install);
    requireWritable(install.root);
    // The plan is made and recorded in this command's turn, or it could take another's shim for an original.
    return await withWorkFolder(install.root, async (workFolder) => {
      const settled = isAutomatic && settledMeanwhile(context, install);
      if (settled) return settled;
      const outcome = await carryOut(context, install, workFolder).catch((error) => setback(install, error));
      return remember(context, outcome);
    });
  } catch (error) {
    // An install that this user cannot change may need no change.
    const preview = conditionOf(install) === "swapped" ? await previewSwap(context, install) : undefined;
    return remember(context, preview?.result === "already-swapped" ? preview : setback(install, error));
  }
}

/** The user asks, so neither an earlier `restore` nor an earlier refusal stands in the way. */
export async function swapInstalls(context: Context, options: ChangeOptions = {}): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const install of await requireInstalls(context, options.directory)) {
    outcomes.push(await (options.dryRun ? previewSwap(context, install) : swapOne(context, install, false)));
  }
  return outcomes;
}

/** What the extension does when `hasPendingWork` says yes. */
export async function swapPending(context: Context): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const install of await findPiInstalls(context)) {
    emptyTrash(install.root);
    if (isPending(context, install)) outcomes.push(await swapOne(context, install, true));
  }
  return outcomes;
}

/** Finds out whether Pi gets the addon from an install, and if not, what mends that. */
import { join } from "node:path";
import { messageOf } from "../../errors.js";
import { type Condition, conditionOf, linkedFolderIn } from "../installs/condition.js";
import type { Context } from "../installs/context.js";
import type { Install } from "../installs/install.js";
import { ADDON_FOLDER } from "../installs/layout.js";
import { isUnsafeToRun } from "../installs/ownership.js";
import { isWanted, standingAttempt } from "../installs/pending.js";
import { recordOf } from "../installs/records.js";
import { tracesIn } from "../installs/traces.js";
import { ADVICE, REINSTALL } from "../report/advice.js";
import type { Problem } from "../report/stored.js";
import { tryLoading } from "../swap/payload.js";
import { obstacleTo, previewSwap } from "./swap.js";

export interface Diagnosis {
  problem: Problem;
  /** The command that mends it, if one does. */
  remedy?: "swap" | "restore";
}

const MESSAGES = {
  reverted: "An update of pi-telegram has undone the swap.",
  interrupted: "A swap or a restore has not finished, so Pi runs the original.",
  damaged: "The addon's files in this install are missing or damaged, so Pi runs the original.",
  broken: "One of pi-telegram's original modules was deleted, so Pi cannot load the extension.",
  unreadable: "This install's modules cannot be read.",
} satisfies Partial<Record<Condition, string>>;

function byHand({ root }: Install, kind: string, message: string, nextStep: string): Diagnosis {
  return { problem: { kind: `install-${kind}`, path: root, message, nextStep, fixable: false } };
}

function byCommand(
  context: Context,
  { root }: Install,
  kind: string,
  message: string,
  remedy: "swap" | "restore",
): Diagnosis {
  const nextStep = `Run: ${context.command(remedy, root)}`;
  return { problem: { kind: `install-${kind}`, path: root, message, nextStep, fixable: true }, remedy };
}

async function loadFailureOf(root: string): Promise<string | undefined> {
  try {
    await tryLoading(join(root, ADDON_FOLDER));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function diagnoseSwapped(context: Context, install: Install): Promise<Diagnosis | undefined> {
  const obstacle = obstacleTo(install);
  if (obstacle) {
    const kind = linkedFolderIn(install.root) ? "unloadable" : "shared";
    return byCommand(context, install, kind, `This swap cannot stay. ${obstacle}`, "restore");
  }
  if (isUnsafeToRun(context, install.root)) return undefined;
  const cause = await loadFailureOf(install.root);
  if (cause === undefined) return undefined;
  const message = `Pi runs the original. ${cause}`;
  const { result } = await previewSwap(context, install);
  if (result !== "already-swapped") return withSwapAsRemedy(context, install, "unloadable", message);
  // A swap would write the same files again, so the fault is in the place.
  const allow = "Let binaries load from this folder. Its volume may be mounted noexec.";
  return byHand(install, "unloadable", message, [allow, ...ADVICE.reload].join(" "));
}

/** Offers a swap, unless the last one failed and nothing has changed since. */
function withSwapAsRemedy(context: Context, install: Install, kind: string, message: string): Diagnosis {
  const attempt = standingAttempt(context, install);
  if (attempt?.result !== "failed") return byCommand(context, install, kind, message, "swap");
  const nextStep = `Remove that cause, and run: ${context.command("swap", install.root)}`;
  const { problem } = byHand(install, kind, `${message} The last swap failed: ${attempt.reason}`, nextStep);
  return { problem, remedy: "swap" };
}

/** Judges the host, unless that was done and nothing has changed since. */
async function refusalOf(context: Context, install: Install): Promise<string | undefined> {
  const standing = standingAttempt(context, install);
  const { result, reason } = standing?.result === "refused" ? standing : await previewSwap(context, install);
  return result === "refused" ? reason : undefined;
}

function diagnoseBroken(context: Context, install: Install): Diagnosis {
  const lost = tracesIn(install.root).shimsWithoutOriginal.join(" and ");
  // Pi neither deletes nor fetches a checkout of the user's.
  const putBack =
    install.keeper === "user"
      ? `Put pi-telegram's own ${lost} back, as git restore does.`
      : `To get pi-telegram afresh, ${REINSTALL}`;
  const nextStep = `${putBack} Then run: ${context.command("swap", install.root)}`;
  return byHand(install, "broken", MESSAGES.broken, nextStep);
}

export async function diagnose(context: Context, install: Install): Promise<Diagnosis | undefined> {
  const { wish } = recordOf(context, install);
  const condition = conditionOf(install, wish === "swap");
  if (condition === "swapped") return diagnoseSwapped(context, install);
  if (condition === "broken") return diagnoseBroken(context, install);
  if (condition === "unreadable") {
    return byHand(install, condition, MESSAGES.unreadable, "Give your user the right to read this folder.");
  }
  if (wish === "restore") {
    if (condition === "original") return undefined;
    return byCommand(context, install, condition, MESSAGES[condition], "restore");
  }
  const refusal = await refusalOf(context, install);
  if (refusal !== undefined) {
    const hope = obstacleTo(install)
      ? "you can swap once that is done"
      : "a newer pi-telegram-native may fit";
    const stay = context.command("restore", install.root);
    const nextStep = `Nothing is lost, and ${hope}. To stay on the original instead, run: ${stay}`;
    return byHand(
      install,
      "refused",
      `Pi runs the original, because a swap is refused. ${refusal}`,
      nextStep,
    );
  }
  if (condition !== "original") return withSwapAsRemedy(context, install, condition, MESSAGES[condition]);
  const hasFailed = isWanted(context, install) && standingAttempt(context, install)?.result === "failed";
  return hasFailed ? withSwapAsRemedy(context, install, "unswapped", "Pi runs the original.") : undefined;
}

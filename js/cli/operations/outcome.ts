/** What became of one install in a swap or a restore. */
import { messageOf } from "../../errors.js";
import type { Context } from "../installs/context.js";
import type { Install } from "../installs/install.js";
import { ADVICE } from "../report/advice.js";

const HEADINGS = {
  swapped: "Swapped",
  "already-swapped": "Already swapped:",
  "would-swap": "Would swap",
  restored: "Restored",
  "already-original": "Already original:",
  "would-restore": "Would restore",
  /** The addon does not fit this host, and will not until one of them changes. */
  refused: "Not swapped:",
  failed: "Cannot change",
};

export interface Outcome {
  install: Install;
  result: keyof typeof HEADINGS;
  /** Why it was refused, or failed. */
  reason?: string;
  /** The files that changed, and anything else that the user should know. */
  details: string[];
  /** What a running Pi needs before it notices. */
  takesEffect?: keyof typeof ADVICE;
  /** The last attempt was refused or failed in the same way, so the user has been told. */
  isRepeat?: true;
}

export function failure(install: Install, error: unknown): Outcome {
  return { install, result: "failed", reason: messageOf(error), details: [] };
}

export function hasSucceeded({ result }: Outcome): boolean {
  return result !== "refused" && result !== "failed";
}

export function effectOfChanging({ isInsidePi }: Context, files: string[]): Outcome["takesEffect"] {
  if (files.length === 0) return undefined;
  return !isInsidePi && files.some((file) => file.endsWith(".js")) ? "compiled" : "reload";
}

export function adviceFor(outcomes: Outcome[]): string[] {
  const mostFirst = ["restart", "compiled", "reload"] as const;
  const need = mostFirst.find((effect) => outcomes.some(({ takesEffect }) => takesEffect === effect));
  return need ? ADVICE[need] : [];
}

export function formatOutcomes(outcomes: Outcome[]): string[] {
  const lines = outcomes.flatMap(({ install, result, reason, details }) => [
    `${HEADINGS[result]} pi-telegram ${install.version} in ${install.root}`,
    ...[...(reason ? [reason] : []), ...details].map((line) => `  ${line}`),
  ]);
  return [...lines, ...adviceFor(outcomes)];
}

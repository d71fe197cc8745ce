import { messageOf } from "../../errors.js";
import type { Command } from "../command.js";
import { type Install, requireInstalls } from "../installs/find.js";
import { ADDON_FOLDER, originalOf, SUPPORTED_VERSIONS } from "../installs/layout.js";
import { rememberSwap } from "../installs/receipts.js";
import { applySwap } from "../swap/apply.js";
import { readPayload } from "../swap/payload.js";
import { planSwap, type SwapPlan } from "../swap/plan.js";
import { print, printError } from "../terminal.js";
import { forEachInstall, label, RESTART_NOTICE } from "./each-install.js";

function describe({ replacements }: SwapPlan): string[] {
  return [
    ...replacements.map(({ file }) => `  ${file}: uses the addon; the original is ${originalOf(file)}`),
    `  ${ADDON_FOLDER}/: the addon`,
  ];
}

function remember(root: string): void {
  try {
    rememberSwap(root);
  } catch (error) {
    printError(
      `The swap was not recorded, so status cannot tell when an update undoes it: ${messageOf(error)}`,
    );
  }
}

export const swap: Command = {
  summary: "Make an installed pi-telegram use the addon",
  description: [
    "Copies the addon into pi-telegram and points its modules at it. The originals are kept, and are",
    "used whenever the addon cannot load. State files are not touched.",
    `Supported: pi-telegram ${SUPPORTED_VERSIONS}.`,
  ],
  flags: { "dry-run": "Check everything and show what would change" },

  async run({ directory, flags }) {
    const installs = requireInstalls(directory);
    const payload = readPayload();
    const plans = new Map<string, SwapPlan>();
    const outcomes = await Promise.allSettled(installs.map((install) => planSwap(install, payload)));
    const keepPlan = (install: Install) => {
      const outcome = outcomes[installs.indexOf(install)]!;
      if (outcome.status === "rejected") throw outcome.reason;
      plans.set(install.root, outcome.value);
    };
    if (!forEachInstall("swap", installs, keepPlan)) {
      printError(
        `Nothing was changed.${plans.size > 0 ? " To swap one install, give its folder as DIR:" : ""}`,
      );
      printError([...plans.keys()].map((root) => `  ${root}`));
      return false;
    }
    const isDryRun = flags.has("dry-run");
    let hasChanged = false;
    const succeeded = forEachInstall("swap", installs, (install) => {
      const plan = plans.get(install.root)!;
      if (plan.isAlreadyDone) print(`Already swapped: ${label(install)}`);
      else if (isDryRun) print(`Would swap ${label(install)}`, describe(plan));
      else {
        applySwap(plan);
        hasChanged = true;
        print(`Swapped ${label(install)}`, describe(plan));
      }
      if (!isDryRun) remember(install.root);
    });
    if (hasChanged) print(RESTART_NOTICE);
    return succeeded;
  },
};

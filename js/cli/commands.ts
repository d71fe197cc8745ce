/** The four commands: their help, and the printing of what each operation returns. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "./installs/context.js";
import { examine, formatFindings } from "./operations/doctor.js";
import { formatOutcomes, hasSucceeded, type Outcome } from "./operations/outcome.js";
import { restoreInstalls } from "./operations/restore.js";
import { readStatus } from "./operations/status.js";
import { swapInstalls } from "./operations/swap.js";
import { loadInspector } from "./report/inspector.js";
import { formatStatus } from "./report/tables.js";
import { clearScreen, print, printError, printJson } from "./terminal.js";

export interface Invocation {
  /** The one optional argument: the folder of an install. */
  directory: string | undefined;
  flags: ReadonlySet<string>;
}

export interface Command {
  summary: string;
  /** The paragraph of `--help`, line by line. */
  description: string[];
  /** Each flag's name, without the dashes, and what it does. */
  flags: Record<string, string>;
  /** Returns whether all went well. */
  run(context: Context, invocation: Invocation): Promise<boolean>;
}

const WATCH_INTERVAL_MS = 1000;

function printOutcomes(outcomes: Outcome[]): boolean {
  printError(formatOutcomes(outcomes.filter((outcome) => !hasSucceeded(outcome))));
  print(formatOutcomes(outcomes.filter(hasSucceeded)));
  return outcomes.every(hasSucceeded);
}

const swap: Command = {
  summary: "Make an installed pi-telegram use the addon",
  description: [
    "Copies the addon into pi-telegram and points its modules at it. The originals are kept, and are",
    "used whenever the addon cannot load. State files are not touched. Any pi-telegram from 0.28 on is",
    "accepted if its own module behaves as the addon does.",
  ],
  flags: { "dry-run": "Check everything and show what would change" },
  run: async (context, { directory, flags }) =>
    printOutcomes(await swapInstalls(context, { directory, dryRun: flags.has("dry-run") })),
};

const restore: Command = {
  summary: "Undo a swap",
  description: [
    "Puts pi-telegram's own modules back and removes the addon from it. Pi's extension then leaves it",
    "alone until you swap again. A file that an update has replaced stays as the update left it.",
  ],
  flags: { "dry-run": "Show what would change" },
  run: async (context, { directory, flags }) =>
    printOutcomes(await restoreInstalls(context, { directory, dryRun: flags.has("dry-run") })),
};

const status: Command = {
  summary: "Show installs, leaders, guards and threads",
  description: [
    "Shows whether each install is swapped, and from the agent folder each profile's leader and threads",
    "and who holds each guard. It only reads, and needs no running Pi.",
  ],
  flags: {
    json: "Print JSON; with --watch, one line for each reading",
    watch: "Read again every second, until Ctrl-C",
  },
  async run(context, { directory, flags }) {
    const inspector = await loadInspector(context);
    const isWatching = flags.has("watch");
    for (;;) {
      const reading = await readStatus(context, directory, inspector);
      if (flags.has("json")) printJson(reading, isWatching ? undefined : 2);
      else {
        if (isWatching && process.stdout.isTTY) clearScreen();
        print(formatStatus(reading, context), isWatching ? "" : []);
      }
      if (!isWatching) return true;
      await sleep(WATCH_INTERVAL_MS);
    }
  },
};

const doctor: Command = {
  summary: "Explain each problem, and what to do about it",
  description: [
    "Checks the installs and the agent folder, and exits with 1 if there is a problem. Without --fix it",
    "changes nothing. It needs no running Pi.",
  ],
  flags: { fix: "Repair what can be repaired without losing anything", json: "Print JSON" },
  async run(context, { directory, flags }) {
    const findings = await examine(context, { directory, fix: flags.has("fix") });
    if (flags.has("json")) printJson(findings, 2);
    else print(formatFindings(findings));
    return findings.problems.length === 0;
  },
};

export const COMMANDS = new Map(Object.entries({ swap, restore, status, doctor }));

/** The work that the extension leaves to another process. All of it is the command line's own. */
import {
  examine,
  formatFindings,
  formatOutcomes,
  formatStatus,
  hasSucceeded,
  type Outcome,
  readStatus,
  restoreInstalls,
  swapInstalls,
  swapPending,
} from "../cli/index.js";
import type { Context } from "../cli/installs/context.js";

export interface TaskOptions {
  directory?: string;
  dryRun?: boolean;
  fix?: boolean;
}

export interface Report {
  lines: string[];
  isWell: boolean;
  /** Whether `doctor --fix` would repair something. */
  isFixable?: boolean;
}

function reportOf(outcomes: Outcome[]): Report {
  return { lines: formatOutcomes(outcomes), isWell: outcomes.every(hasSucceeded) };
}

export const TASKS = {
  pending: (context: Context): Promise<Outcome[]> => swapPending(context),

  swap: async (context: Context, options: TaskOptions) => reportOf(await swapInstalls(context, options)),

  restore: async (context: Context, options: TaskOptions) =>
    reportOf(await restoreInstalls(context, options)),

  async status(context: Context, { directory }: TaskOptions): Promise<Report> {
    return { lines: formatStatus(await readStatus(context, directory), context), isWell: true };
  },

  async doctor(context: Context, options: TaskOptions): Promise<Report> {
    const findings = await examine(context, options);
    const { problems } = findings;
    return {
      lines: formatFindings(findings),
      isWell: problems.length === 0,
      isFixable: problems.some(({ fixable }) => fixable),
    };
  },
};

export type TaskName = keyof typeof TASKS;
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

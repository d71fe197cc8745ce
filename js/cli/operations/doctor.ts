/** Looks for problems in the installs and the agent folders, and repairs what is safe to repair. */
import { messageOf } from "../../errors.js";
import { type Context, existingAgentFolders } from "../installs/context.js";
import { findInstalls } from "../installs/find.js";
import type { Install } from "../installs/install.js";
import { isUnsafeToRun } from "../installs/ownership.js";
import { REINSTALL } from "../report/advice.js";
import { loadInspector } from "../report/inspector.js";
import { reportInstall } from "../report/installs.js";
import type { Inspector, Problem, Repair } from "../report/stored.js";
import { diagnose } from "./diagnose.js";
import { adviceFor, hasSucceeded } from "./outcome.js";
import { restoreInstalls } from "./restore.js";
import { swapInstalls } from "./swap.js";

export interface Findings {
  /** What was looked at, one line for each thing. */
  checked: string[];
  repairs: Repair[];
  problems: Problem[];
}

async function examineInstall(context: Context, install: Install, shouldFix: boolean): Promise<Findings> {
  const { root, version } = install;
  const repairs: Repair[] = [];
  let diagnosis = await diagnose(context, install);
  if (shouldFix && diagnosis?.remedy) {
    const mend = diagnosis.remedy === "swap" ? swapInstalls : restoreInstalls;
    for (const outcome of await mend(context, { directory: root })) {
      const done = [`pi-telegram was ${outcome.result.replace("-", " ")}.`, ...adviceFor([outcome])].join(
        " ",
      );
      repairs.push({ path: root, repaired: hasSucceeded(outcome), message: outcome.reason ?? done });
    }
    diagnosis = await diagnose(context, install);
  }
  const limit = isUnsafeToRun(context, root) ? " (files only: root does not run another user's code)" : "";
  const checked = [`pi-telegram ${version} in ${root}: ${reportInstall(context, install).condition}${limit}`];
  return { checked, repairs, problems: diagnosis ? [diagnosis.problem] : [] };
}

async function examineAgentFolders(context: Context, shouldFix: boolean): Promise<Findings> {
  let inspector: Inspector;
  try {
    inspector = await loadInspector(context);
  } catch (error) {
    const message = `State files were not checked. ${messageOf(error)}`;
    const nextStep = `If this is a clone, run npm run build in it. If Pi fetched it, ${REINSTALL}`;
    const problem = { kind: "addon", path: __dirname, message, nextStep, fixable: false };
    return { checked: [], repairs: [], problems: [problem] };
  }
  const folders = existingAgentFolders(context);
  const repairs = shouldFix ? folders.flatMap((folder) => inspector.repair(folder)) : [];
  const reports = folders.map((folder) => inspector.inspect(folder));
  const problems = reports.flatMap((report) => report.problems);
  return { checked: reports.flatMap((report) => report.checked), repairs, problems };
}

export async function examine(
  context: Context,
  { directory, fix = false }: { directory?: string; fix?: boolean } = {},
): Promise<Findings> {
  const parts: Findings[] = [];
  for (const install of await findInstalls(context, directory)) {
    parts.push(await examineInstall(context, install, fix));
  }
  const noInstall = parts.length === 0 ? ["No pi-telegram install was found"] : [];
  parts.push(await examineAgentFolders(context, fix));
  return {
    checked: [...noInstall, ...parts.flatMap(({ checked }) => checked)],
    repairs: parts.flatMap(({ repairs }) => repairs),
    problems: parts.flatMap(({ problems }) => problems),
  };
}

export function formatFindings({ checked, repairs, problems }: Findings): string[] {
  return [
    "Checked:",
    ...checked.map((line) => `  ${line}`),
    "",
    ...repairs.flatMap(({ repaired, path, message }) => [
      `${repaired ? "Fixed" : "Not fixed"}: ${message}`,
      `  ${path}`,
      "",
    ]),
    ...problems.flatMap(({ path, message, nextStep }) => [
      `Problem: ${message}`,
      `  ${path}`,
      `  Next step: ${nextStep}`,
      "",
    ]),
    `Problems found: ${problems.length || "none"}`,
  ];
}

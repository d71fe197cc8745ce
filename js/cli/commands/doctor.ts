import { messageOf } from "../../errors.js";
import type { Command } from "../command.js";
import { agentFolders } from "../installs/agent.js";
import { loadInspector } from "../report/inspector.js";
import { problemsOf, reportInstalls } from "../report/installs.js";
import type { Inspector, Problem, Repair } from "../report/stored.js";
import { print, printJson } from "../terminal.js";

const wording = { command: (...words: string[]) => ["pi-telegram-native", ...words].join(" ") };

interface Findings {
  repairs: Repair[];
  problems: Problem[];
}

async function examineAgentFolders(shouldFix: boolean): Promise<Findings> {
  let inspector: Inspector;
  try {
    inspector = await loadInspector(wording);
  } catch (error) {
    const message = `State files were not checked. ${messageOf(error)}`;
    const nextStep = "Install pi-telegram-native again.";
    return { repairs: [], problems: [{ kind: "addon", path: __dirname, message, nextStep, fixable: false }] };
  }
  const folders = agentFolders();
  const repairs = shouldFix ? folders.flatMap(inspector.repair) : [];
  return { repairs, problems: folders.flatMap((folder) => inspector.inspect(folder).problems) };
}

function format({ repairs, problems }: Findings): string[] {
  return [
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

export const doctor: Command = {
  summary: "Explain each problem, and what to do about it",
  description: [
    "Checks the installs and the agent folder, and exits with 1 if there is a problem. Without --fix it",
    "only reads. It needs no running Pi.",
  ],
  flags: {
    fix: "Remove what dead processes left, and set unreadable files aside, keeping their bytes",
    json: "Print JSON",
  },

  async run({ directory, flags }) {
    const ofInstalls = reportInstalls(directory).flatMap(problemsOf);
    const { repairs, problems } = await examineAgentFolders(flags.has("fix"));
    const findings = { repairs, problems: [...ofInstalls, ...problems] };
    if (flags.has("json")) printJson(findings, 2);
    else print(format(findings));
    return findings.problems.length === 0;
  },
};

/** What `status` and `doctor` report of an agent folder. `src/inspect/report.rs` defines the data. */
import type { FolderReport, Repair } from "../../binding.js";

export type { Repair };

/** Spells one of our commands as the user would type it, on the command line or in Pi. */
export interface Wording {
  command(...words: string[]): string;
}

export interface Problem {
  kind: string;
  path: string;
  message: string;
  nextStep: string;
  fixable: boolean;
}

export interface AgentReport extends Omit<FolderReport, "findings"> {
  /** What was looked at, a line each. */
  checked: string[];
  problems: Problem[];
}

export interface Inspector {
  inspect(agentFolder: string): AgentReport;
  repair(agentFolder: string): Repair[];
}

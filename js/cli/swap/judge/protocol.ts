/** What a swap and its judge tell each other. They use files, since the host's code may print anything. */
import type { TelegramHostGeneration } from "../../../locks/generations.js";
import type { Port } from "../ports.js";

export const CASE_FILE = "case.json";
export const VERDICT_FILE = "verdict.json";

export interface Case {
  root: string;
  /** Each copy of the locks module, by its path from the root, with the original's text. */
  modules: { file: string; text: string; ports: Port[] }[];
  /** The likeliest comes first. */
  generations: TelegramHostGeneration[];
}

/** The generation that agrees with every module, or else how the likeliest one differs. */
export type Verdict = { generation: TelegramHostGeneration } | { difference: string };

/** Where an operation looks, and who asked for it: a terminal, or Pi's extension. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readFields, realPathOf } from "./files.js";
import { shellWord } from "../terminal.js";

export interface Context {
  /** As Pi names them, with links not followed. They need not exist. */
  agentFolders: string[];
  /** The folder whose `.pi` counts. A swap runs the install's code, so only one that Pi trusts. */
  project: string | undefined;
  /** Set inside Pi, which runs the install's code whoever owns it. */
  isInsidePi?: boolean;
  /** What the user types to run one of our commands. */
  command(...words: string[]): string;
}

/** Reads a path as Pi does: it may be a `file:` URL, start with `~`, or be relative to `base`. */
export function resolveAsPi(path: string, base = "."): string {
  if (path.startsWith("file://")) return fileURLToPath(path);
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

export function agentFolderFromEnvironment(): string {
  return resolveAsPi(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");
}

/** The real paths of the agent folders that exist. */
export function existingAgentFolders({ agentFolders }: Context): string[] {
  return [...new Set(agentFolders.flatMap((folder) => realPathOf(folder) ?? []))];
}

/** Names this very file, because `npx` would fetch whatever a registry has under the package's name. */
export function terminalCommand(...words: string[]): string {
  return ["node", ...[join(__dirname, "cli.cjs"), ...words].map(shellWord)].join(" ");
}

/** The saved decision for the folder or the nearest one above it, or else the user's default. */
function isTrusted(project: string, agent: string): boolean {
  const decisions = readFields(join(agent, "trust.json"));
  for (let folder = project; ; folder = dirname(folder)) {
    const decision = decisions[folder];
    if (typeof decision === "boolean") return decision;
    if (folder === dirname(folder)) break;
  }
  return readFields(join(agent, "settings.json")).defaultProjectTrust === "always";
}

/** A terminal is under neither Pi nor OMP, so unless told it looks at the folders of both. */
export function terminalContext(): Context {
  const chosen = process.env.PI_CODING_AGENT_DIR;
  const agentFolders = [agentFolderFromEnvironment()];
  if (!chosen) agentFolders.push(resolveAsPi("~/.omp/agent"));
  // Pi expands a `~` there and pi-telegram does not, so its state can be in a folder of that very name.
  else if (chosen.startsWith("~") && existsSync(chosen)) agentFolders.push(resolve(chosen));
  const project = agentFolders.some((agent) => isTrusted(process.cwd(), agent)) ? process.cwd() : undefined;
  return { agentFolders, project, command: terminalCommand };
}

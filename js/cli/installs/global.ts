/** Finds the installs in the global npm root, where Pi once put its packages. Only npm can say where that is. */
import { exec, execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { shellWord } from "../terminal.js";
import type { Context } from "./context.js";
import { type Install, installsInPackage } from "./install.js";
import { packagesSoughtGlobally } from "./local.js";
import { isUnsafeToRun } from "./ownership.js";
import { readSettings } from "./settings.js";

const NPM_TIMEOUT_MS = 20_000;

/** Asks what Pi asks, of the user's `npmCommand`. */
async function globalRootOf(agent: string): Promise<string> {
  const { npmCommand } = readSettings(agent);
  const isBun = npmCommand.some((word) => /(^|[\\/])bun(\.exe)?$/.test(word));
  const words = [...npmCommand, ...(isBun ? ["pm", "bin", "-g"] : ["root", "-g"])];
  const options = { cwd: agent, timeout: NPM_TIMEOUT_MS, windowsHide: true };
  // On Windows npm is a batch file, which only a shell can start.
  const { stdout } = await (process.platform === "win32"
    ? promisify(exec)(words.map(shellWord).join(" "), options)
    : promisify(execFile)(words[0]!, words.slice(1), options));
  const answer = stdout.trim().split("\n").at(-1)!;
  return isBun ? join(dirname(answer), "install", "global", "node_modules") : answer;
}

export async function findGlobalInstalls(context: Context): Promise<Install[]> {
  const installs: Install[] = [];
  for (const agent of context.agentFolders) {
    const names = packagesSoughtGlobally(agent);
    if (names.length === 0 || isUnsafeToRun(context, agent)) continue;
    // Pi too takes a failure to mean that the package is not there.
    const root = await globalRootOf(agent).catch(() => undefined);
    if (root) installs.push(...names.flatMap((name) => installsInPackage(join(root, name), dirname(root))));
  }
  return installs;
}

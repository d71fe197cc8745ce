/** Runs a script of ours in another process, where a damaged binary or the host's code cannot harm this one. */
import { execFile } from "node:child_process";

const TIME_LIMIT_S = 180;

/** The runtime may be a Pi that Bun compiled, and a user's preload has no business in the child. */
export function childEnvironment(variables: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...process.env, BUN_BE_BUN: "1", NODE_OPTIONS: undefined, ...variables };
}

/** Rejects with a message that completes a sentence. */
export function runChild(args: string[], cwd: string, variables: Record<string, string>): Promise<void> {
  const env = childEnvironment(variables);
  const options = {
    cwd,
    env,
    timeout: TIME_LIMIT_S * 1000,
    killSignal: "SIGKILL",
    windowsHide: true,
  } as const;
  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, options, (error, _stdout, stderr) => {
      if (!error) resolve();
      else if (error.killed) reject(new Error(`it took over ${TIME_LIMIT_S} s`));
      else if (error.signal) reject(new Error(`it ended in ${error.signal}`));
      else reject(new Error((stderr || error.message).replace(/\s+/gu, " ").trim()));
    });
  });
}

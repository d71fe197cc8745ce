/** Runs a task in another process, where it cannot block Pi's event loop, or take Pi down with it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { childEnvironment } from "../cli/swap/child.js";
import type { Answer, Request } from "./task-main.js";
import type { TaskName, TaskResult } from "./tasks.js";

/** A Pi that is a single executable application of Node runs no script but its own. Bun's can. */
function runtime(): string {
  const isSealed = !process.versions.bun && process.getBuiltinModule?.("node:sea")?.isSea();
  return isSealed ? "node" : process.execPath;
}

/** The task goes on to its end if Pi quits. Pi does not wait for one that it began unasked. */
export async function runTask<Name extends TaskName>(
  request: Request & { name: Name },
): Promise<TaskResult<Name>> {
  const child = spawn(runtime(), [join(__dirname, "task.cjs"), JSON.stringify(request)], {
    // Bun would run what a bunfig.toml in the user's project preloads.
    cwd: __dirname,
    env: childEnvironment(),
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
    windowsHide: true,
  });
  if (request.name === "pending") {
    child.unref();
    // Under Bun these are plain streams, which the child's own `unref` covers.
    for (const pipe of [child.stdout, child.stderr]) (pipe as Partial<Socket>).unref?.();
  }
  const [[status, signal], output, errors] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]);
  if (status !== 0)
    throw new Error(`The background process failed: ${signal ?? errors.replace(/\s+/g, " ").trim()}`);
  const answer: Answer<Name> = JSON.parse(output);
  if ("error" in answer) throw new Error(answer.error);
  return answer.result;
}

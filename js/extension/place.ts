/** Where a session's pi-telegram may be, in a form that can be sent to another process. */
import { agentFolderFromEnvironment, type Context } from "../cli/installs/context.js";
import { pathsFrom } from "../paths.js";
import type { PiContext } from "./pi.js";

export const COMMAND = "telegram-native";

export interface Place {
  agent: string;
  cwd: string;
  isTrusted: boolean;
}

export function placeOf(ctx: PiContext): Place {
  // Pi expands a `~` in the variable. Without the variable, the host's rule tells Pi from OMP.
  const agent = process.env.PI_CODING_AGENT_DIR
    ? agentFolderFromEnvironment()
    : pathsFrom(undefined)("resolveAgentDir")();
  return { agent, cwd: ctx.cwd, isTrusted: ctx.isProjectTrusted() };
}

export function contextOf({ agent, cwd, isTrusted }: Place): Context {
  return {
    agentFolders: [agent],
    project: isTrusted ? cwd : undefined,
    isInsidePi: true,
    command: (...words) => [`/${COMMAND}`, ...words].join(" "),
  };
}

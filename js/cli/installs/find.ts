/** Which installs a command works on. */
import { join, resolve } from "node:path";
import type { Context } from "./context.js";
import { findGlobalInstalls } from "./global.js";
import { distinct, type Install, installAt } from "./install.js";
import { HOST_PACKAGE } from "./layout.js";
import { findLocalInstalls } from "./local.js";
import { placesSwapped } from "./records.js";

/** The installs that Pi would load. */
export async function findPiInstalls(context: Context): Promise<Install[]> {
  return distinct([...findLocalInstalls(context), ...(await findGlobalInstalls(context))]);
}

/** The install in `directory`. Without one, Pi's installs and all that were swapped, which may be none. */
export async function findInstalls(context: Context, directory?: string): Promise<Install[]> {
  const found = await findPiInstalls(context);
  if (directory === undefined) {
    return distinct([...found, ...placesSwapped(context).flatMap((place) => installAt(place) ?? [])]);
  }
  const named = installAt(directory);
  if (named) return [found.find(({ root }) => root === named.root) ?? named];
  throw new Error(
    `${resolve(directory)} is not a pi-telegram install: no package.json there names ${HOST_PACKAGE}.`,
  );
}

export async function requireInstalls(context: Context, directory?: string): Promise<Install[]> {
  const installs = await findInstalls(context, directory);
  if (installs.length > 0) return installs;
  const project = context.project ? join(context.project, ".pi") : "a project that Pi trusts";
  throw new Error(
    `No pi-telegram install was found under ${context.agentFolders.join(", ")} or ${project}. ` +
      "Give its folder after the command.",
  );
}

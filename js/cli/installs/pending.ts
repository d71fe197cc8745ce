/** Whether the extension has anything to do. This runs at every start of Pi, so it reads no large file. */
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { version } from "../../../package.json";
import { resolveBinaryPath } from "../../binary.js";
import type { Context } from "./context.js";
import { namesIn, sha256, unlessUnreadable } from "./files.js";
import type { Install } from "./install.js";
import { ADDON_FOLDER, ALL_MODULES, LIBRARY_FILE, originalOf } from "./layout.js";
import { findLocalInstalls, packagesSoughtGlobally } from "./local.js";
import { type Attempt, recordOf } from "./records.js";
import { trashIn } from "./traces.js";

/** Changes when the host changes, or its swap, or this package. */
export function stampOf({ root }: Install): string {
  const ofHost = [
    "package.json",
    ...ALL_MODULES.flatMap(({ file }) => [file, originalOf(file), dirname(file)]),
    ...namesIn(join(root, ADDON_FOLDER)).map((name) => join(ADDON_FOLDER, name)),
  ];
  const paths = [
    ...ofHost.map((path) => join(root, path)),
    join(__dirname, LIBRARY_FILE),
    unlessUnreadable(resolveBinaryPath) ?? "",
  ];
  const stamps = paths.map((path) => {
    const stats = unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }));
    // An archive or a copy can keep the time of modification, but not the time of change.
    return [stats?.size, stats?.mtimeMs, stats?.ctimeMs];
  });
  return sha256(JSON.stringify([version, root, stamps]));
}

/** The last attempt to swap, unless the host or the addon has changed since. */
export function standingAttempt(
  context: Context,
  install: Install,
  { last } = recordOf(context, install),
): Attempt | undefined {
  return last && last.stamp === stampOf(install) ? last : undefined;
}

/** Whether the extension keeps this install swapped. A checkout is left alone unless the user swapped it. */
export function isWanted(context: Context, install: Install, { wish } = recordOf(context, install)): boolean {
  return wish === undefined ? install.keeper !== "user" : wish === "swap";
}

/** A failure may pass, so it is tried again. A swap and a refusal stand. */
export function isPending(context: Context, install: Install): boolean {
  const record = recordOf(context, install);
  if (!isWanted(context, install, record)) return false;
  const attempt = standingAttempt(context, install, record);
  return attempt === undefined || attempt.result === "failed";
}

/** Never a wrong no. It is always yes for an install in the global npm root, which takes a process to find. */
export function hasPendingWork(context: Context): boolean {
  return (
    findLocalInstalls(context).some(
      (install) => isPending(context, install) || trashIn(install.root).length > 0,
    ) || context.agentFolders.some((agent) => packagesSoughtGlobally(agent).length > 0)
  );
}

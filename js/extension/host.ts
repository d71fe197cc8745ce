/** The pi-telegram that this Pi has loaded, which may be one of several on the machine. */
import { type Install, installAt, installsInPackage } from "../cli/installs/install.js";
import { packageAround } from "../cli/installs/local.js";
import type { Pi } from "./pi.js";
import { COMMAND } from "./place.js";

/** Pi says which file each command came from. Call this once every extension has loaded. */
export function findLoadedHost(pi: Pi): Install | undefined {
  const files = pi
    .getCommands()
    .filter(({ name, source }) => source === "extension" && name.startsWith("telegram-") && name !== COMMAND)
    .map(({ sourceInfo }) => sourceInfo.path);
  return [...new Set(files)]
    .flatMap((file) => packageAround(file))
    .flatMap((folder) => installsInPackage(folder))[0];
}

/** The same install as it is now. It may have been updated since this Pi loaded it. */
export function onDisk(host: Install): Install {
  return installAt(host.root) ?? host;
}

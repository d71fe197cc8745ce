// Volumes that a Linux machine does not have, emulated by a preloaded library.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const VOLUMES = [
  // `flock` succeeds and excludes nobody, as in Docker Desktop's shared folders.
  "grants-every-lock",
  // A folder with an open file in it cannot be renamed, as under WSL's /mnt/c.
  "pins-open-folders",
  // An exclusive lock needs a descriptor that is open for writing, as on NFS.
  "locks-follow-access",
  // `flock` fails, as on NFS with no lock service.
  "no-locks",
];

/**
 * Compiles the library into `folder`, and returns the environment that puts a process on `volume`.
 * @param {string} volume
 * @param {string} folder
 */
export function emulate(volume, folder) {
  const [source, library] = [
    fileURLToPath(new URL("volumes.c", import.meta.url)),
    join(folder, "volumes.so"),
  ];
  execFileSync("cc", ["-shared", "-fPIC", "-o", library, source]);
  return { LD_PRELOAD: library, EMULATED_VOLUME: volume };
}

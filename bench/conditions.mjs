// The disks that a case can run on. All but the first need Linux.
import { execFileSync } from "node:child_process";
import { mkdtempSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {<T>(scratch: string, run: (env: NodeJS.ProcessEnv) => T) => T} Condition */

/** @type {(disk: string) => Condition} */
const emulated = (disk) => (scratch, run) => {
  const library = join(scratch, "disks.so");
  execFileSync("cc", [
    "-O",
    "-shared",
    "-fPIC",
    "-o",
    library,
    fileURLToPath(new URL("disks.c", import.meta.url)),
  ]);
  return run({ LD_PRELOAD: library, EMULATED_DISK: disk });
};

/** ext4 as `mkfs` makes it, on a loop device. It needs root. @type {Condition} */
const journaled = (scratch, run) => {
  const volume = mkdtempSync(join(scratch, "volume-"));
  const image = `${volume}.image`;
  writeFileSync(image, "");
  truncateSync(image, 1 << 30);
  execFileSync("mkfs.ext4", ["-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", image]);
  execFileSync("mount", ["-o", "loop", image, volume]);
  try {
    return run({ TMPDIR: volume });
  } finally {
    execFileSync("umount", [volume]);
  }
};

/** @satisfies {Record<string, Condition>} */
export const CONDITIONS = {
  /** The file system of TMPDIR. */
  plain: /** @type {Condition} */ ((_, run) => run({})),
  journaled,
  /** Each flush takes 10 ms longer. */
  slowFlush: emulated("flushes-slowly"),
  /** The addon sees file times in ticks, so two writes can bear the same time. */
  coarseTimes: emulated("counts-in-ticks"),
};

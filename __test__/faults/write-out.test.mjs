// On ext4, with its default options, the addon starts an unflushed file's write-out itself, in place of the kernel's rename.
import { execFileSync, spawnSync } from "node:child_process";
import { statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runInProcess } from "../support/scripts.mjs";
import { hostFolder, isLinux } from "./support.mjs";

const EXT4 = 0xef53;
const canSeeExtents = isLinux && statfsSync(tmpdir()).type === EXT4 && !spawnSync("filefrag", ["-V"]).error;

test.runIf(canSeeExtents)(
  "the last of a burst reaches the disk, though the process exits at once",
  async () => {
    const path = join(hostFolder(), "owners.json");
    runInProcess((locks, locksPath) => {
      console.log(0);
      for (let beat = 0; beat < 200; beat++) locks.writeLocks(locksPath, { beat });
      process.exit();
    }, path);
    // Left to itself, the kernel would wait for half a minute.
    const extents = () => String(execFileSync("filefrag", ["-v", path]));
    await expect.poll(extents, { timeout: 10_000 }).toMatch(/ last,eof\n/);
  },
);

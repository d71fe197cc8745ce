import { execFileSync } from "node:child_process";

/** Fetched into npm's cache when first needed: as a dependency it would slow the set-up of every clone. */
export function findBun() {
  const args = ["exec", "--yes", "--package=bun@1.5.0", "--", "bun", "--print", "process.execPath"];
  return execFileSync("npm", args, { encoding: "utf8", shell: process.platform === "win32" }).trim();
}

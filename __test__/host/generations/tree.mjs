// A scratch copy of a ready tree, to swap and to load.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect } from "vitest";
import { generationOf } from "../../../js/cli/swap/releases.ts";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { copyHost, isolatedEnvironment, readyTrees, versionOf } from "../../../scripts/host/checkout.mjs";
import { scratchFolder } from "../../support/scratch.mjs";

export const TREES = readyTrees().map((path) => ({
  path,
  version: versionOf(path),
  generation: generationOf(versionOf(path)),
  modules: ["lib/locks.ts", "dist/lib/locks.js"].filter((file) => existsSync(join(path, file))),
}));

/** Node runs the module itself, so no loader of ours stands between a test and the host. */
export const load = createRequire(import.meta.url);

export function copyOf(tree, folder = scratchFolder()) {
  const root = copyHost(join(folder, "host"), tree.path);
  const env = isolatedEnvironment(join(folder, "home"));
  const swap = () =>
    spawnSync(process.execPath, [fromRoot("dist", "cli.cjs"), "swap", root], { env, encoding: "utf8" });
  return { root, env, swap };
}

export function swappedCopyOf(tree, folder) {
  const copy = copyOf(tree, folder);
  expect(copy.swap()).toMatchObject({ status: 0, stderr: "" });
  return copy;
}

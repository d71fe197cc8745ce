// The sample for a current release in docs/integrating.md, as it is printed.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { addPackage, copyHost } from "../../../scripts/host/checkout.mjs";
import { writeSamples } from "../../../scripts/host/manual.mjs";
import { scratchFolder } from "../../support/scratch.mjs";
import { TREES } from "../generations/tree.mjs";

const tree = TREES.find(({ generation }) => generation === "0.59.3");

const USER = `
import * as locks from "./lib/locks.ts";
import * as original from "./lib/locks-base.ts";
const typed: typeof original = locks;
const access = typed.createTelegramRuntimeStateAccess(import.meta.dirname);
const statePath = import.meta.dirname + "/tmp/pi-telegram/state.json";
const lock = typed.createTelegramLockRuntime({ statePath, stateTransaction: access.transact });
console.log(lock.acquire({ cwd: "/" }).ok, original.createTelegramLockRuntime({ statePath }).owns());`;

test.runIf(tree)("a maintainer's import has the types of the host's own module, and shares its lease", () => {
  const folder = scratchFolder();
  const root = copyHost(join(folder, "0.59.3"), tree.path);
  mkdirSync(join(root, "node_modules"), { recursive: true });
  addPackage(root, "pi-telegram-native", fromRoot());
  renameSync(join(root, "lib", "locks.ts"), join(root, "lib", "locks-base.ts"));
  writeSamples(folder, "0.59.3/lib/locks.ts");
  const files = [join(root, "user.ts"), join(root, "lib", "locks.ts")];
  ts.sys.writeFile(files[0], USER);

  const program = ts.createProgram(files, {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    allowImportingTsExtensions: true,
    noEmit: true,
    typeRoots: [fromRoot("node_modules", "@types")],
  });
  const problems = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
  expect(execFileSync(process.execPath, [files[0]], { encoding: "utf8" })).toBe("true true\n");
});

// Judging a host takes a second, and has its own tests. Those that are about something else can skip it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "./support/sandbox.mjs";

const LENIENT_JUDGE = `
  const { readFileSync, writeFileSync } = require("node:fs");
  const [generation] = JSON.parse(readFileSync("case.json", "utf8")).generations;
  writeFileSync("verdict.json", JSON.stringify({ generation }));`;

/** A sandbox in which every host is taken for the generation that its version suggests. */
export function createUnjudgedSandbox() {
  const box = createSandbox();
  writeFileSync(join(box.usePackageCopy(), "judge.cjs"), LENIENT_JUDGE);
  return box;
}

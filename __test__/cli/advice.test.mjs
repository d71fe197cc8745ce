// A clean quit deletes that Pi's topic under the host's defaults, so no advice may lead there in silence.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createUnjudgedSandbox } from "./unjudged.mjs";

const RELOAD = /\/reload[^]*keeps its Telegram topic[^]*disconnects a named profile[^]*\/telegram-connect/;
const COST = /Quitting Pi deletes its Telegram topic.*threads\.automaticCleanup/;

test("a host that runs from TypeScript needs only /reload, after a swap and after a restore", () => {
  const box = createUnjudgedSandbox();
  box.installReleased();
  for (const command of ["swap", "restore"]) {
    const { stdout } = box.run([command]);
    expect(stdout).toMatch(RELOAD);
    expect(stdout).not.toMatch(/restart|quit|next start/i);
    expect(box.run([command]).stdout).not.toContain("/reload");
  }
});

test("a compiled host needs the Pi package or a new start, and is told what quitting costs", () => {
  const box = createUnjudgedSandbox();
  box.install();
  const { stdout } = box.run(["swap"]);
  expect(stdout).toMatch(RELOAD);
  expect(stdout).toMatch(COST);
});

test.for([[[]], [["restore"]]])(
  "an upgraded addon, after %j, needs a new start and is told its cost",
  ([between]) => {
    const box = createUnjudgedSandbox();
    box.installReleased();
    for (const command of ["swap", ...between]) box.run([command]);
    appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");
    const { stdout } = box.run(["swap"]);
    expect(stdout).toContain("/reload is not enough");
    expect(stdout).toMatch(COST);
  },
);

// Git, editors and formatters change the shims in a checkout. None of that may cost an original.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTree } from "./support/host.mjs";
import { snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

function swapped() {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const before = snapshot(root);
  expect(box.run(["swap"]).status).toBe(0);
  return { box, root, before };
}

function changeShims(root, change) {
  for (const path of [join(root, "lib/locks.ts"), join(root, "dist/lib/locks.js")]) {
    writeFileSync(path, change(readFileSync(path, "utf8")));
  }
}

test.for([
  ["gained CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["gained a BOM", (text) => `\ufeff${text}`],
  ["gained a first line", (text) => `// @ts-nocheck\n${text}`],
  [
    "lost its header, and changed its quotes",
    (text) => text.replace(/^\/\*[^]*?\*\//, "").replace(/"(\.\/.*?)"/g, "'$1'"),
  ],
  ["was saved as UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["was emptied", () => ""],
])("a shim that %s is restored", ([, change]) => {
  const { box, root, before } = swapped();
  changeShims(root, change);
  expect(box.run(["restore"])).toMatchObject({ status: 0, stderr: "" });
  expect(snapshot(root)).toEqual(before);
});

test("a second swap does not take a changed shim for the original", () => {
  const { box, root, before } = swapped();
  changeShims(root, (text) => `\ufeff// changed\r\n${text.replaceAll("\n", "\r\n")}`);
  expect(box.run(["swap"]).status).toBe(0);
  expect(box.load(root).answers).toBe("addon addon");
  box.run(["restore"]);
  expect(snapshot(root)).toEqual(before);
});

test.for([
  ["lib/locks.ts", 'export * from "./locks.unswapped.ts";'],
  ["tests/mine.ts", "const locks = await import('../lib/locks.unswapped');"],
])("nothing is changed while the user's %s imports an original", ([file, text]) => {
  const { box, root } = swapped();
  const before = snapshot(writeTree(root, { [file]: text }));
  for (const command of ["restore", "swap"]) {
    const stderr = expect.stringContaining(`${file} imports lib/locks.unswapped.ts`);
    expect(box.run([command])).toMatchObject({ status: 1, stderr });
  }
  expect(snapshot(root)).toEqual(before);
});

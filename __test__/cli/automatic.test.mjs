// What a start of Pi does about each install, and what is remembered between starts.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { asExtension } from "./as-extension.mjs";
import { writeTree } from "./support/host.mjs";
import { createSandbox, snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

function withHost(box = createUnjudgedSandbox(), root = undefined) {
  return { box, root: box.install(undefined, root), pi: asExtension(box) };
}

function update(box, root) {
  rmSync(root, { recursive: true });
  box.install("0.51.1", root);
}

test("Pi's own install is swapped once, and again after an update of the host or of the addon", () => {
  const { box, root, pi } = withHost();
  expect(pi.start()).toMatchObject([{ result: "swapped", takesEffect: "reload" }]);
  expect(pi.start()).toBe("idle");

  update(box, root);
  expect(pi.start()).toMatchObject([{ result: "swapped", takesEffect: "reload" }]);
  expect(box.load(root).answers).toBe("addon addon");

  appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");
  expect(pi.start()).toMatchObject([{ result: "swapped", takesEffect: "restart" }]);
  expect(pi.start()).toBe("idle");
});

test("a restore holds, through an update, until the user swaps", () => {
  const { box, root, pi } = withHost();
  box.run(["restore"]);
  expect(pi.start()).toBe("idle");
  box.run(["swap"]);
  box.run(["restore"]);
  update(box, root);
  expect(pi.start()).toBe("idle");

  box.run(["swap"]);
  update(box, root);
  expect(pi.start()).toMatchObject([{ result: "swapped" }]);
});

test("a checkout is left alone until the user has swapped it", () => {
  const box = createUnjudgedSandbox();
  const { root, pi } = withHost(box, join(box.home, "checkout"));
  writeTree(box.agent, { "settings.json": JSON.stringify({ packages: [root] }) });
  expect(pi.start()).toBe("idle");
  box.run(["swap"]);
  update(box, root);
  expect(pi.start()).toMatchObject([{ result: "swapped", install: { keeper: "user" } }]);
});

test("a refusal stands until the host or the addon changes", () => {
  const { box, root, pi } = withHost(createSandbox());
  writeTree(root, { "lib/locks.ts": "export const nothingKnown = 1;\n" });
  const [{ result, reason, isRepeat }] = pi.start();
  expect([result, isRepeat]).toEqual(["refused", undefined]);
  expect(pi.start()).toBe("idle");
  expect(box.status().installs).toMatchObject([{ supported: false, refusal: reason }]);

  appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");
  expect(pi.start()).toMatchObject([{ result: "refused" }]);
  update(box, root);
  expect(pi.start()).toMatchObject([{ result: "swapped" }]);
});

test("a failure is tried again at each start, and is news only once", () => {
  const { root, pi } = withHost();
  writeTree(root, { "pi-telegram-native/notes.md": "in the way" });
  const attempts = [...pi.start(), ...pi.start()].map(({ result, isRepeat }) => [result, isRepeat]);
  expect(attempts).toEqual([
    ["failed", undefined],
    ["failed", true],
  ]);
  rmSync(join(root, "pi-telegram-native"), { recursive: true });
  expect(pi.start()).toMatchObject([{ result: "swapped" }]);
});

test("of several Pi processes that start at once, one swaps and none fails", async () => {
  const { box, root, pi } = withHost(createSandbox());
  const before = snapshot(root);
  const starts = await Promise.all(Array.from({ length: 6 }, pi.startAsync));
  const results = starts
    .filter((outcomes) => outcomes !== "idle")
    .flat()
    .map(({ result }) => result);
  expect(results.filter((result) => result !== "already-swapped")).toEqual(["swapped"]);
  expect(box.load(root).answers).toBe("addon addon");
  box.run(["restore"]);
  expect(snapshot(root)).toEqual(before);
});

test.for(["{ torn", '{"place":5}', "null"])("a record that reads %s counts as none", (text) => {
  const { box, pi } = withHost();
  writeTree(box.agent, { "pi-telegram-native/installs/any.json": text });
  expect(pi.start()).toMatchObject([{ result: "swapped" }]);
});

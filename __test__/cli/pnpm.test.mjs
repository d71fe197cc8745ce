// Installs as pnpm lays them out: a link to a folder for each version, whose files are hard links into a store.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { asExtension } from "./as-extension.mjs";
import { NPM_INSTALL, snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

const HOST = "node_modules/@llblab/pi-telegram";

function linkAsLive(box, root) {
  const link = join(box.agent, NPM_INSTALL);
  fs.mkdirSync(dirname(link), { recursive: true });
  fs.rmSync(link, { force: true });
  fs.symlinkSync(root, link, "junction");
  return root;
}

const pnpmAdd = (box, version) =>
  linkAsLive(
    box,
    box.install(version, join(box.agent, `npm/node_modules/.pnpm/@llblab+pi-telegram@${version}`, HOST)),
  );

test("after an update the live copy is judged, and the one left behind is not shown", () => {
  const box = createUnjudgedSandbox();
  pnpmAdd(box, "0.51.0");
  box.run(["swap"]);
  const live = pnpmAdd(box, "0.51.1");
  expect(box.status().installs).toMatchObject([{ path: live, condition: "reverted", keeper: "pi" }]);
  expect(asExtension(box).start()).toMatchObject([{ result: "swapped", install: { root: live } }]);
  expect(box.load(join(box.agent, NPM_INSTALL)).answers).toBe("addon addon");
});

test("a restore holds through an update", () => {
  const box = createUnjudgedSandbox();
  box.run(["restore", pnpmAdd(box, "0.51.0")]);
  pnpmAdd(box, "0.51.1");
  expect(asExtension(box).start()).toBe("idle");
});

test("the files that an install shares with the store are never written", () => {
  const box = createUnjudgedSandbox();
  const root = pnpmAdd(box, "0.51.0");
  const store = join(box.home, "store");
  fs.mkdirSync(store);
  const files = fs
    .readdirSync(root, { recursive: true })
    .filter((name) => fs.statSync(join(root, name)).isFile());
  for (const [index, file] of files.entries()) fs.linkSync(join(root, file), join(store, String(index)));
  const before = snapshot(store);
  for (const command of ["swap", "restore"]) {
    expect(box.run([command]).status).toBe(0);
    expect(snapshot(store)).toEqual(before);
  }
});

test.for(["pnpm/store/v10/links/@llblab/pi-telegram/0.51.0/abc", "some/other/store"])(
  "an install that is linked to %s is refused",
  (folder) => {
    const box = createUnjudgedSandbox();
    const root = linkAsLive(box, box.install(undefined, join(box.home, folder, HOST)));
    const before = snapshot(root);
    expect(asExtension(box).start()).toMatchObject([{ result: "refused", install: { keeper: "store" } }]);
    for (const args of [["swap"], ["swap", root]]) {
      expect(box.run(args)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("other projects share"),
      });
    }
    expect(snapshot(root)).toEqual(before);
  },
);

test("a folder of the global virtual store is refused when only DIR leads to it", () => {
  const box = createUnjudgedSandbox();
  const root = box.install(undefined, join(box.home, "store/v10/links/@llblab/pi-telegram/0.51.0/abc", HOST));
  expect(box.run(["swap", root])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("other projects share"),
  });
});

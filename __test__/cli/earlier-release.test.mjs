// Installs that version 0.1.0 swapped. The fixtures are the shims and the manifest that it wrote for the small
// host. Its library and binary are too large to keep, so the manifest gets the sums of short stand-ins.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { asExtension } from "./as-extension.mjs";
import { writeTree } from "./support/host.mjs";
import { createSandbox, NPM_INSTALL, snapshot } from "./support/sandbox.mjs";

const MODULES = {
  "0.36.10": ["lib/locks.ts", "lib/threads.ts"],
  "0.52.0": ["lib/locks.ts", "dist/lib/locks.js"],
};
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

function swapAsEarlierRelease(box, root, version) {
  const fixture = (file) =>
    readFileSync(new URL(`../fixtures/swapped-by-0.1.0/${version}/${basename(file)}.txt`, import.meta.url));
  for (const file of MODULES[version]) {
    renameSync(join(root, file), join(root, file.replace(/\.[jt]s$/, ".unswapped$&")));
    writeTree(root, { [file]: fixture(file) });
  }
  const manifest = JSON.parse(fixture("swap.json"));
  for (const name of Object.keys(manifest.sha256)) {
    writeTree(root, { [`pi-telegram-native/${name}`]: name });
    manifest.sha256[name] = sha256(name);
  }
  writeTree(root, { "pi-telegram-native/swap.json": JSON.stringify(manifest) });
  writeTree(box.agent, { [`pi-telegram-native-swaps/${sha256(root)}`]: root });
}

describe.for(Object.keys(MODULES))("pi-telegram %s, which only a receipt leads to,", (version) => {
  test("shows as swapped, and is restored", () => {
    const box = createSandbox();
    const root = box.install(version, join(box.home, "checkout"));
    const before = snapshot(box.home);
    swapAsEarlierRelease(box, root, version);
    expect(box.status().installs).toMatchObject([
      { path: root, condition: "swapped", addonVersion: "0.1.0" },
    ]);
    expect(box.run(["restore"]).status).toBe(0);
    expect(snapshot(box.home)).toEqual(before);
  });
});

test.for([
  ["its threads too", (box) => box.installReleased(), "addon addon"],
  [
    "and gets back a thread store that is not the release's",
    (box) => box.install("0.36.10"),
    "addon original",
  ],
])("an install is upgraded, %s", ([, install, answers]) => {
  const box = createSandbox();
  const root = install(box);
  const before = snapshot(root);
  swapAsEarlierRelease(box, root, "0.36.10");
  expect(box.run(["swap"]).stdout).toMatch(/^Swapped[^]*\/reload is not enough/);
  expect(box.load(root).answers).toBe(answers);
  expect(existsSync(join(box.agent, "pi-telegram-native-swaps"))).toBe(false);
  box.run(["restore"]);
  expect(snapshot(root)).toEqual(before);
});

test("a receipt is the user's leave to swap a checkout again", () => {
  const box = createSandbox();
  const root = box.install("0.36.10", join(box.agent, "extensions/telegram"));
  swapAsEarlierRelease(box, root, "0.36.10");
  expect(asExtension(box).start()).toMatchObject([{ result: "swapped", takesEffect: "restart" }]);
});

test("a receipt for a copy that pnpm has left behind leads to the live one", () => {
  const box = createSandbox();
  const [dead, live] = ["0.52.0", "0.52.1"].map((version) => {
    const folder = `npm/node_modules/.pnpm/@llblab+pi-telegram@${version}/node_modules/@llblab/pi-telegram`;
    return box.install(version, join(box.agent, folder));
  });
  swapAsEarlierRelease(box, dead, "0.52.0");
  mkdirSync(dirname(join(box.agent, NPM_INSTALL)));
  symlinkSync(live, join(box.agent, NPM_INSTALL), "junction");
  expect(box.status().installs).toMatchObject([{ path: live, condition: "reverted" }]);
});

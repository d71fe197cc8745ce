import { chmodSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { binaryIn, canBeRefusedWrites, snapshot, UNPRIVILEGED } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";
import { hostFiles, writeTree } from "./support/host.mjs";

function swapped(install = "install") {
  const box = createUnjudgedSandbox();
  const root = box[install]();
  const before = snapshot(root);
  expect(box.run(["swap"]).status).toBe(0);
  return { box, root, before, addon: join(root, "pi-telegram-native") };
}

const conditionIn = (box) => box.status().installs[0].condition;

describe.for([
  ["the binary is truncated", (addon) => truncateSync(binaryIn(addon), 20_000)],
  ["the binary is gone", (addon) => rmSync(binaryIn(addon))],
  ["the addon's folder is gone", (addon) => rmSync(addon, { recursive: true })],
])("when %s", ([, damage]) => {
  test("the host runs the original and says so once, unless the addon is required", () => {
    const { box, root, addon } = swapped();
    damage(addon);
    const { answers, stderr } = box.load(root, "");
    expect(answers).toBe("original original");
    expect(stderr).toMatch(/^pi-telegram-native: the addon did not load .* the original is used.*\n$/);
    expect(box.load(root, "off")).toMatchObject({ answers: "original original", stderr: "" });
    expect(box.load(root, "require")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("forbids"),
    });
  });

  test("it shows as damaged, and a swap mends it", () => {
    const { box, root, addon } = swapped();
    damage(addon);
    expect(conditionIn(box)).toBe("damaged");
    box.run(["swap"]);
    expect(box.load(root).answers).toBe("addon addon");
  });

  test("restore works, with the package's own binary broken too", () => {
    const { box, root, addon, before } = swapped();
    damage(addon);
    truncateSync(binaryIn(box.usePackageCopy()), 20_000);
    expect(box.run(["restore"]).status).toBe(0);
    expect(snapshot(root)).toEqual(before);
  });
});

test("a mistyped PI_TELEGRAM_NATIVE is reported once, and the addon is used", () => {
  const { box, root } = swapped();
  const { answers, stderr } = box.load(root, "false");
  expect(answers).toBe("addon addon");
  expect(stderr).toMatch(/^.*neither "off" nor "require".\n$/);
});

describe("after an update", () => {
  test.for(["overwrote the files", "replaced the folder"])(
    "that %s, restore leaves the new release",
    (how) => {
      const { box, root } = swapped();
      if (how === "replaced the folder") rmSync(root, { recursive: true });
      box.install("0.51.1");
      expect(conditionIn(box)).toBe("reverted");
      expect(box.run(["restore"]).status).toBe(0);
      expect(snapshot(root)).toEqual(snapshot(box.install("0.51.1", join(box.home, "expected"))));
      expect(conditionIn(box)).toBe("original");
    },
  );

  test("a new swap keeps the new release's modules, not the old backups", () => {
    const { box, root } = swapped();
    box.install("0.51.1");
    box.run(["swap"]);
    expect(box.load(root).answers).toBe("addon addon");
    box.run(["restore"]);
    expect(snapshot(root)).toEqual(snapshot(box.install("0.51.1", join(box.home, "expected"))));
  });

  test("that left one shim in place, the host runs wholly original", () => {
    const { box, root, before } = swapped("installReleased");
    const { "lib/threads.ts": _, ...changed } = hostFiles("0.36.11");
    writeTree(root, changed);
    const { "lib/locks.ts": updated } = snapshot(root);
    expect(box.load(root, "")).toMatchObject({
      answers: "original original",
      stderr: expect.stringContaining("updated"),
    });
    expect(conditionIn(box)).toBe("reverted");
    box.run(["restore"]);
    expect(snapshot(root)).toMatchObject({
      "lib/locks.ts": updated,
      "lib/threads.ts": before["lib/threads.ts"],
    });
  });

  test("that deleted a module, restore does not bring it back", () => {
    const { box, root } = swapped("installReleased");
    rmSync(join(root, "lib/threads.ts"));
    box.run(["restore"]);
    expect(Object.keys(snapshot(root)).filter((name) => name.includes("threads"))).toEqual([]);
  });
});

test.for(["swap", "restore"])("%s changes nothing when an original has been deleted", (command) => {
  const { box, root } = swapped();
  rmSync(join(root, "lib/locks.unswapped.ts"));
  const before = snapshot(box.home);
  expect(conditionIn(box)).toBe("broken");
  expect(box.run([command])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Reinstall pi-telegram"),
  });
  expect(snapshot(box.home)).toEqual(before);
});

test.skipIf(!canBeRefusedWrites)("restore changes nothing in a read-only install", () => {
  const { box, root } = swapped();
  box.usePackageCopy();
  chmodSync(root, 0o777);
  chmodSync(join(root, "lib"), 0o555);
  const before = snapshot(box.home);
  expect(box.run(["restore"], UNPRIVILEGED)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not writable"),
  });
  expect(snapshot(box.home)).toEqual(before);
  chmodSync(join(root, "lib"), 0o755);
});

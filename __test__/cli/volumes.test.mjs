// Installs on volumes, and under owners, that allow less than the usual.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { asExtension } from "./as-extension.mjs";
import { binaryIn, canBeRefusedWrites, createSandbox, snapshot, UNPRIVILEGED } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

const preload = (name) =>
  `--require ${JSON.stringify(fileURLToPath(new URL(`volumes/${name}`, import.meta.url)))}`;

test("a volume that refuses chmod is swapped and restored", () => {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const before = snapshot(root);
  const env = { NODE_OPTIONS: preload("no-modes.cjs") };
  expect(box.run(["swap"], { env })).toMatchObject({ status: 0, stderr: "" });
  expect(box.load(root).answers).toBe("addon addon");
  expect(box.run(["restore"], { env }).status).toBe(0);
  expect(snapshot(root)).toEqual(before);
});

describe("while Pi has the binary loaded on Windows", () => {
  function swappedAndLoaded() {
    const box = createUnjudgedSandbox();
    const root = box.install();
    const before = snapshot(root);
    box.run(["swap"]);
    const { ino } = fs.statSync(binaryIn(join(root, "pi-telegram-native")), { bigint: true });
    const env = { NODE_OPTIONS: preload("loaded-binary.cjs"), LOADED_INODE: String(ino) };
    return {
      box,
      root,
      before,
      env,
      leftovers: () => fs.readdirSync(root).filter((name) => name.startsWith(".")),
    };
  }

  test("restore completes, and the next command removes the binary", () => {
    const { box, root, before, env, leftovers } = swappedAndLoaded();
    expect(box.run(["restore"], { env })).toMatchObject({ status: 0, stderr: "" });
    expect(leftovers()).toHaveLength(1);
    expect(box.status().installs[0].condition).toBe("original");
    box.run(["restore"]);
    expect(snapshot(root)).toEqual(before);
  });

  test("a second swap completes, and the next start of Pi removes the old binary", () => {
    const { box, root, env, leftovers } = swappedAndLoaded();
    fs.appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");
    expect(box.run(["swap"], { env })).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Swapped/),
    });
    expect(leftovers()).toHaveLength(1);
    expect(box.load(root).answers).toBe("addon addon");
    expect(asExtension(box).start()).toEqual([]);
    expect(leftovers()).toEqual([]);
  });
});

describe.skipIf(!UNPRIVILEGED.uid || !canBeRefusedWrites)("root, in another user's folders,", () => {
  function usersSandbox() {
    const box = createSandbox();
    const root = box.install();
    const extension = asExtension(box);
    spawnSync("chown", ["-R", `${UNPRIVILEGED.uid}:${UNPRIVILEGED.gid}`, box.home]);
    const ownedByRoot = () =>
      fs
        .readdirSync(box.agent, { recursive: true })
        .filter((name) => fs.lstatSync(join(box.agent, name)).uid === 0);
    return { box, root, extension, ownedByRoot };
  }

  test("does not run that user's code from a terminal", () => {
    const { box, root, ownedByRoot } = usersSandbox();
    const mark = join(box.agent, "was-run");
    for (const file of ["lib/locks.ts", "dist/lib/locks.js"]) {
      const line = `import { writeFileSync as mark } from "node:fs"; mark(${JSON.stringify(mark)}, "");\n`;
      fs.appendFileSync(join(root, file), line);
    }
    const before = snapshot(box.home);
    expect(box.run(["swap"])).toMatchObject({ status: 1, stderr: expect.stringContaining("as that user") });
    expect(box.run(["doctor"]).stdout).toContain("root does not run another user's code");
    expect(snapshot(box.home)).toEqual(before);
    expect(ownedByRoot()).toEqual([]);
  });

  test("restores, and the user can swap again", () => {
    const { box, ownedByRoot } = usersSandbox();
    expect(box.run(["swap"], UNPRIVILEGED).status).toBe(0);
    expect(box.run(["restore"]).status).toBe(0);
    expect(ownedByRoot()).toEqual([]);
    expect(box.run(["swap"], UNPRIVILEGED)).toMatchObject({ status: 0, stderr: "" });
  });

  test("swaps from inside its own Pi, and leaves everything to that user", () => {
    const { box, extension, ownedByRoot } = usersSandbox();
    expect(extension.start()).toMatchObject([{ result: "swapped" }]);
    expect(ownedByRoot()).toEqual([]);
    expect(box.run(["restore"], UNPRIVILEGED)).toMatchObject({ status: 0, stderr: "" });
  });
});

test.skipIf(process.platform === "win32")(
  "whoever can read the host can read a swap made under a strict umask",
  () => {
    const box = createUnjudgedSandbox();
    const root = box.install();
    const umask = process.umask(0o077);
    box.run(["swap"]);
    process.umask(umask);
    const modeOf = (...names) => fs.statSync(join(root, ...names)).mode;
    expect(modeOf("pi-telegram-native")).toBe(modeOf("lib"));
    for (const file of ["pi-telegram-native/swap.json", "pi-telegram-native/index.cjs", "lib/locks.ts"]) {
      expect(modeOf(file)).toBe(modeOf("package.json"));
    }
  },
);

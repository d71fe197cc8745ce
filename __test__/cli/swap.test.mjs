import { appendFileSync, chmodSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeTree } from "./support/host.mjs";
import { binaryIn, canBeRefusedWrites, createSandbox, snapshot, UNPRIVILEGED } from "./support/sandbox.mjs";

const require = createRequire(import.meta.url);

describe.for([
  ["locks and threads", (box) => box.installReleased()],
  ["a compiled copy", (box) => box.install()],
])("a host with %s", ([, install]) => {
  test("runs on the addon after a swap, and is as it was after a restore", () => {
    const box = createSandbox();
    const root = install(box);
    writeTree(box.agent, { "tmp/telegram/state.json": "{ not even JSON" });
    chmodSync(join(root, "lib/locks.ts"), 0o600);
    const before = snapshot(box.home);
    const { mtimeMs } = statSync(join(root, "lib/locks.ts"));

    expect(box.run(["swap"])).toMatchObject({ status: 0, stdout: expect.stringContaining("/reload") });
    expect(box.load(root)).toMatchObject({ answers: "addon addon", stderr: "" });
    expect(box.load(root, "off")).toMatchObject({ answers: "original original", stderr: "" });

    expect(box.run(["restore"])).toMatchObject({ status: 0 });
    expect(snapshot(box.home)).toEqual(before);
    expect(Math.abs(statSync(join(root, "lib/locks.ts")).mtimeMs - mtimeMs)).toBeLessThan(2);
  });

  test("keeps its types when swapped", () => {
    const box = createSandbox();
    const root = install(box);
    expect(box.run(["swap"]).status).toBe(0);
    writeTree(root, {
      "use.ts": `
        import { type Entry, withTelegramFileTransaction } from "./lib/locks.ts";
        export const entry: Entry = withTelegramFileTransaction("guard", () => ({ pid: 1 }));
        // @ts-expect-error The answer is the operation's.
        export const typed: number = withTelegramFileTransaction("guard", () => "text");`,
    });
    const types = dirname(dirname(require.resolve("@types/node/package.json")));
    const flags =
      "--noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node";
    const tsc = [require.resolve("typescript/bin/tsc"), ...flags.split(" "), "--typeRoots", types, "use.ts"];
    expect(box.node(tsc, { cwd: root })).toMatchObject({ status: 0, stdout: "" });
  });
});

test("a dry run changes nothing, and neither does a second run", () => {
  const box = createSandbox();
  box.install();
  for (const [command, done] of [
    ["swap", "Already swapped"],
    ["restore", "Already original"],
  ]) {
    const before = snapshot(box.home);
    expect(box.run([command, "--dry-run"]).stdout).toMatch(
      new RegExp(`^Would ${command} .*\n  lib/locks.ts`),
    );
    expect(snapshot(box.home)).toEqual(before);
    box.run([command]);
    const after = snapshot(box.home);
    expect(box.run([command])).toMatchObject({ status: 0, stdout: expect.stringContaining(done) });
    expect(snapshot(box.home)).toEqual(after);
  }
});

test("a swapped host uses its own paths, keeps its other exports, and needs nothing outside itself", () => {
  const box = createSandbox();
  const root = box.installReleased();
  box.run(["swap"]);
  rmSync(box.usePackageCopy(), { recursive: true });
  const moved = join(box.home, "ça a bougé #1 100%");
  renameSync(root, moved);

  const script = `
    const threads = load("./lib/threads.ts");
    load("./lib/locks.ts").createTelegramLockRuntime().acquire({ cwd: "/work" });
    console.log(threads.getTelegramStatePath(), threads.getTelegramLeaderSessionHandoff());`;
  expect(box.evaluate(moved, script).stdout).toBe(`${box.agent}/small-host/state.json original\n`);
  expect(JSON.parse(readFileSync(join(box.agent, "small-host/owners.json"), "utf8")).default.cwd).toBe(
    "/work",
  );
});

test("a swap with another build of the addon replaces the first, and the originals survive both", () => {
  const box = createSandbox();
  const root = box.install();
  const before = snapshot(root);
  box.run(["swap"]);
  appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");

  expect(box.run(["swap"]).stdout).toMatch(/^Swapped/);
  expect(readFileSync(join(root, "pi-telegram-native/index.cjs"), "utf8")).toContain("the next build");
  expect(box.load(root).answers).toBe("addon addon");
  box.run(["restore"]);
  expect(snapshot(root)).toEqual(before);
});

describe("a swap changes nothing when", () => {
  test("a folder of the user's has the addon's name, and restore leaves that folder too", () => {
    const box = createSandbox();
    const root = writeTree(box.install(), { "pi-telegram-native/notes.md": "mine" });
    box.expectRefusal(/was not made by a swap/);
    expect(box.run(["restore"]).stdout).toMatch(/^Already original/);
    expect(readFileSync(join(root, "pi-telegram-native/notes.md"), "utf8")).toBe("mine");
  });

  test.for([0, 20_000])("the package's binary is cut to %i bytes", (length) => {
    const box = createSandbox();
    box.install();
    truncateSync(binaryIn(box.usePackageCopy()), length);
    box.expectRefusal(/The addon in .* does not load/);
  });

  test.skipIf(!canBeRefusedWrites).for([".", "lib"])("%s is read-only", (folder) => {
    const box = createSandbox();
    const root = box.install();
    box.usePackageCopy();
    for (const name of [".", "lib", "dist/lib"]) chmodSync(join(root, name), name === folder ? 0o555 : 0o777);
    box.expectRefusal(/is not writable \(EACCES\)/, UNPRIVILEGED);
    chmodSync(join(root, folder), 0o755);
  });
});

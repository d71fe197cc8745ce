import { appendFileSync, cpSync, mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { snapshot } from "./support/sandbox.mjs";
import { createUnjudgedSandbox } from "./unjudged.mjs";

vi.setConfig({ testTimeout: 300_000 });

/** Interrupts `command` at its first change, then at its second, and so on until it gets through. */
function* interruptions(box, command, how, prepare) {
  for (let step = 1; ; step++) {
    prepare?.();
    const result = box.run([command], { env: { INTERRUPT: `${how} ${step}` } });
    if (!result.stderr.includes("interrupted\n")) return expect(step).toBeGreaterThan(5);
    yield result;
  }
}

/** Tells whether the host's own files are in a new state. Most steps change only the work folder. */
function createNoveltyCheck(root) {
  const states = new Set();
  return () => {
    const state = JSON.stringify(Object.entries(snapshot(root)).filter(([name]) => !name.startsWith(".")));
    return !states.has(state) && states.add(state);
  };
}

/** Returns a way to put the install back as it is now, which is quicker than another swap. */
function saveState(box, root) {
  const saved = join(box.home, "saved");
  cpSync(root, saved, { recursive: true });
  return () => {
    rmSync(root, { recursive: true });
    cpSync(saved, root, { recursive: true });
  };
}

test.for([
  ["swap", "swap", () => {}],
  ["restore", "restore", (box) => box.run(["swap"])],
  [
    "swap with a newer build",
    "swap",
    (box) => {
      box.run(["swap"]);
      appendFileSync(join(box.usePackageCopy(), "index.cjs"), "// the next build\n");
    },
  ],
])("a %s killed at any step leaves a whole host, which either command tidies", ([, command, prepare]) => {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const before = snapshot(root);
  prepare(box);
  const seen = new Set();
  const isNew = createNoveltyCheck(root);
  for (const { status } of interruptions(box, command, "SIGKILL", saveState(box, root))) {
    expect(status).not.toBe(0);
    if (isNew()) {
      seen.add(box.load(root, "").answers);
      if (command === "swap") {
        const twin = join(box.home, "twin");
        cpSync(root, twin, { recursive: true });
        expect(box.run(["swap", twin]).status).toBe(0);
        expect(box.load(twin).answers).toBe("addon addon");
        rmSync(twin, { recursive: true });
      }
    }
    expect(box.run(["restore"]).status).toBe(0);
    expect(snapshot(root)).toEqual(before);
  }
  expect([...seen].toSorted()).toEqual(["addon addon", "original original"]);
});

test("a swap whose write fails at any step takes back what it did", () => {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const before = snapshot(root);
  for (const { status, stdout, stderr } of interruptions(box, "swap", "ENOSPC")) {
    // Past the switch only tidying is left, and the swap stands.
    if ("pi-telegram-native" in snapshot(root)) {
      expect(box.load(root).answers).toBe("addon addon");
      box.run(["restore"]);
    } else expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("no space left")]);
    expect(snapshot(root)).toEqual(before);
  }
});

test.skipIf(process.platform === "win32")(
  "commands wait for one that is at work, and all end well",
  async () => {
    const box = createUnjudgedSandbox();
    const root = box.install();
    const first = box.start(["swap"], { env: { INTERRUPT: "SIGSTOP 8" } });
    await vi.waitFor(() => expect(first.output).toContain("interrupted"), 60_000);
    const others = [box.start(["swap"]), box.start(["swap"])];

    expect(box.status().installs[0].condition).toBe("interrupted");
    first.kill("SIGCONT");
    for (const child of [first, ...others]) expect(await child.closed).toEqual([0, null]);
    for (const { output } of others) expect(output).toMatch(/^Already swapped/);
    expect(box.load(root).answers).toBe("addon addon");
  },
);

test("a work folder from another container is waited for until it is old", async () => {
  const box = createUnjudgedSandbox();
  const root = box.install();
  const folder = join(root, ".pi-telegram-native.work.2147483647.elsewhere.abc");
  mkdirSync(folder);
  const restore = box.start(["restore"]);
  box.run(["status"]);
  expect(readdirSync(root)).toContain(".pi-telegram-native.work.2147483647.elsewhere.abc");
  utimesSync(folder, 0, 0);
  expect(await restore.closed).toEqual([0, null]);
  expect(box.status().installs[0].condition).toBe("original");
});

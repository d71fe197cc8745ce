// The host here is the small one of these tests. `test:host` plants the same changes in real releases.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { candidatesFor } from "../../js/cli/swap/releases.ts";
import { writeTree } from "./support/host.mjs";
import { createSandbox, snapshot } from "./support/sandbox.mjs";

const replacing = (text, replacement) => (source) => {
  expect(source).toContain(text);
  return source.replace(text, replacement);
};
const adding = (text) => (source) => `${source}\n${text}\n`;
const generationOf = (root) =>
  JSON.parse(readFileSync(join(root, "pi-telegram-native/swap.json"))).generation;

test.for([
  ["a lease member", "cwd: context.cwd,", '$& host: "h",', /acquire answers differently: .*host: "h"/],
  ["an option", "const key =", "options.leaseTtlMs; $&", /LockRuntime reads the option "leaseTtlMs"/],
  [
    "an option of acquire",
    "if (owns(context))",
    "if (!request.dryRun) $&",
    /acquire reads the option "dryRun"/,
  ],
  ["an argument", "release: () =>", "release: (then?: any) => then?.() ??", /release uses one more argument/],
  ["the guard's path", "${path}.transaction", "${path}.guard", /locks differently: .*owners\.json\.guard/],
  ["the default path", "= resolveTelegramOwnersPath()", "$& + 2", /writes differently: .*owners\.json2/],
  ["a method", "    owns,", "$& handOver() {},", /Only pi-telegram has: handOver\. Only the addon has: none/],
  ["the file's layout", "null, 2)", "null, 4)", /acquire writes differently/],
  ["a rule", "heartbeatMs > options", "heartbeatMs >= options", /differently/],
  [
    "a name",
    "function createTelegramLockRuntime",
    "function create",
    /does not export createTelegramLockRuntime/,
  ],
  [
    "what it loads",
    "export interface",
    'throw new Error("no such setting"); $&',
    /cannot be loaded: no such setting/,
  ],
])("a host with a change to %s is refused", ([, text, replacement, message]) => {
  const box = createSandbox();
  box.install("0.51.0", undefined, replacing(text, replacement));
  box.expectRefusal(message);
});

test("a patch is refused when only the compiled copy has it, even after an earlier swap", () => {
  const box = createSandbox();
  const root = box.install();
  box.run(["swap"]);
  appendFileSync(join(root, "dist/lib/locks.unswapped.js"), "createTelegramLockRuntime = () => ({});\n");
  box.expectRefusal(/In dist\/lib\/locks\.js, createTelegramLockRuntime gives other methods/);
});

test("a host with no locks module is refused", () => {
  const box = createSandbox();
  const root = box.install();
  for (const folder of ["lib", "dist"]) rmSync(join(root, folder), { recursive: true });
  box.expectRefusal(/has no locks module/);
});

test("a host that ends the process is not swapped", () => {
  const box = createSandbox();
  box.install("0.51.0", undefined, adding("process.exit(0);"));
  box.expectRefusal(/The comparison with the addon did not finish/);
});

describe("a host is swapped", () => {
  test("whatever its version, as the generation that it behaves like, and with all its new exports", () => {
    const box = createSandbox();
    const additions = `
      import { Type } from "a-package-that-only-pi-has";
      export const a = 1, b = 2;
      /* A comment. */ export const createTelegramLockedPollingRuntime = () => Type;
      export * from "./paths.ts";
      export default 3;`;
    const root = box.install("0.99.0", undefined, adding(additions));
    expect(box.run(["swap"])).toMatchObject({ status: 0, stderr: "" });
    expect(generationOf(root)).toBe("0.37");

    writeTree(root, { "node_modules/a-package-that-only-pi-has/index.js": 'exports.Type = "theirs";' });
    const script = `
      const locks = load("./lib/locks.ts");
      console.log(locks.a, locks.b, locks.default, locks.createTelegramLockedPollingRuntime(), typeof locks.resolveAgentDir);`;
    expect(box.evaluate(root, script).stdout).toBe("1 2 3 theirs function\n");
    expect(box.load(root).answers).toBe("addon addon");
  });

  test("when what it imports is exported from further on", () => {
    const box = createSandbox();
    const root = box.install();
    renameSync(join(root, "lib/paths.ts"), join(root, "lib/places.ts"));
    writeTree(root, { "lib/paths.ts": 'export * from "./places.ts";' });
    expect(box.run(["swap"])).toMatchObject({ status: 0, stderr: "" });
  });

  test("in storage alone, when its modules are not those of its release", () => {
    const box = createSandbox();
    const root = box.install("0.36.10");
    expect(box.run(["swap"]).stdout).toMatch(/polling runtime stays[^]*thread store stays/);
    expect(generationOf(root)).toBe("0.37");
    expect(box.load(root).answers).toBe("addon original");
  });

  test("when it has only the compiled copy, which still sees its own URL", () => {
    const box = createSandbox();
    const root = box.install("0.51.0", undefined, adding("export const ownUrl = import.meta.url;"));
    rmSync(join(root, "lib"), { recursive: true });
    const before = snapshot(root);
    expect(box.run(["swap"]).status).toBe(0);

    const script = 'import("./dist/lib/locks.js").then((locks) => console.log(locks.ownUrl))';
    expect(box.evaluate(root, script).stdout).toMatch(/\/dist\/lib\/locks\.js\n$/);
    box.run(["restore"]);
    expect(snapshot(root)).toEqual(before);
  });

  test("when it prints, writes to its agent folder and leaves a timer, and when a preload prints", () => {
    const box = createSandbox();
    const habits = `
      console.log("hello");
      setInterval(() => {}, 1000);
      fs.writeFileSync(join(process.env.PI_CODING_AGENT_DIR!, "left by the host"), "");`;
    box.install("0.51.0", undefined, adding(habits));
    writeTree(box.home, { "preload.cjs": 'console.log("preloaded");' });
    const temporary = join(box.home, "tmp");
    mkdirSync(temporary);

    const env = { NODE_OPTIONS: "--require ./preload.cjs", TMPDIR: temporary, TEMP: temporary };
    expect(box.run(["swap"], { env })).toMatchObject({ status: 0, stderr: "" });
    expect(existsSync(join(box.agent, "left by the host"))).toBe(false);
    expect(readdirSync(temporary)).toEqual([]);
  });
});

test.for([
  ["0.28.0", true, "0.28"],
  ["0.36.10", true, "0.28"],
  ["0.36.10", false, "0.37"],
  ["0.37.0", true, "0.37"],
  ["0.9.0", false, "0.37"],
  ["0.53.1", false, "0.52"],
  ["0.59.2", false, "0.59"],
  ["0.59.10", false, "0.59.3"],
  ["1.0.0-beta.1", false, "0.59.3"],
  ["unknown", false, "0.59.3"],
])("version %s, as released: %s, is first tried as %s", ([version, isAsReleased, generation]) => {
  expect(candidatesFor(version, isAsReleased)[0]).toBe(generation);
});

import { chmodSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { asExtension } from "./as-extension.mjs";
import { writeTree } from "./support/host.mjs";
import {
  canBeRefusedWrites,
  createSandbox,
  NPM_INSTALL,
  snapshot,
  UNPRIVILEGED,
} from "./support/sandbox.mjs";

const HOST = "node_modules/@llblab/pi-telegram";

/** The keeper of each install that is found, by its path. */
const found = (box, options) =>
  Object.fromEntries(box.status(options).installs.map((it) => [it.path, it.keeper]));
const configure = (base, settings) => writeTree(base, { "settings.json": JSON.stringify(settings) });

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path, "junction");
}

test("what Pi and OMP installed is found, and a linked install counts once", () => {
  const box = createSandbox();
  const roots = [
    join(box.agent, NPM_INSTALL),
    join(box.agent, "git/example.org/group/subgroup/fork"),
    join(box.agent, "npm/node_modules/@llblab/pi-kit", HOST),
    join(box.agent, "npm/node_modules/@some/bundle", HOST),
    join(box.home, ".omp/agent", NPM_INSTALL),
    join(box.home, ".omp/plugins", HOST),
  ].map((root) => box.install(undefined, root));
  configure(box.agent, { packages: ["npm:@some/bundle@1.2.3", "git:example.org/other"] });
  writeTree(box.agent, {
    "git/example.org/other/package.json": '{"name":"other"}',
    "extensions/plain.ts": "",
  });
  link(roots[0], join(box.agent, "extensions/link"));
  expect(found(box, { env: { PI_CODING_AGENT_DIR: "" } })).toEqual(
    Object.fromEntries(roots.map((root) => [root, "pi"])),
  );
});

test.for([
  ["an absolute path", (root) => ({ packages: [root] })],
  ["a path from the settings file", () => ({ packages: [{ source: "../../src/host" }] })],
  ["a path from ~", () => ({ packages: [" ~/src/host "] })],
  ["a file URL", (root) => ({ packages: [pathToFileURL(root).href] })],
  ["one of its files", () => ({ extensions: ["!other.ts", "~/src/host/lib/locks.ts"] })],
  ["a folder of extensions", () => ({ extensions: ["~/src"] })],
])("a checkout that settings.json names by %s is the user's", ([, settingsFor]) => {
  const box = createSandbox();
  const root = box.install(undefined, join(box.home, "src/host"));
  configure(box.agent, settingsFor(root));
  expect(found(box)).toEqual({ [root]: "user" });
});

test.for(["extensions/telegram", NPM_INSTALL])(
  "a checkout that is linked in as %s is the user's",
  (place) => {
    const box = createSandbox();
    const root = box.install(undefined, join(box.home, "checkout"));
    link(root, join(box.agent, place));
    expect(found(box)).toEqual({ [root]: "user" });
  },
);

test("a relative path starts where Pi thinks the agent folder is, though that is a link", () => {
  const box = createSandbox();
  const root = box.install(undefined, join(box.home, "host"));
  configure(box.agent, { packages: ["../../host"] });
  renameSync(box.agent, join(box.home, "dotfiles"));
  link(join(box.home, "dotfiles"), box.agent);
  expect(found(box)).toEqual({ [root]: "user" });
});

test("~ in PI_CODING_AGENT_DIR is the home folder", () => {
  const box = createSandbox();
  const root = box.install(undefined, join(box.home, "elsewhere", NPM_INSTALL));
  expect(found(box, { env: { PI_CODING_AGENT_DIR: "~/elsewhere" } })).toEqual({ [root]: "pi" });
});

test("the global npm root counts when Pi would look there", () => {
  const box = createSandbox();
  const root = box.install(undefined, join(box.home, "prefix/lib", HOST));
  const npm = `if (process.argv.slice(2).join(" ") === "root -g") console.log(${JSON.stringify(dirname(dirname(root)))})`;
  writeTree(box.home, { "npm.cjs": npm });
  const npmCommand = [process.execPath, join(box.home, "npm.cjs")];
  configure(box.agent, { npmCommand });
  expect(found(box)).toEqual({});

  configure(box.agent, { npmCommand, packages: ["npm:@llblab/pi-telegram"] });
  expect(found(box)).toEqual({ [root]: "pi" });
  expect(asExtension(box).start()).toMatchObject([{ result: "swapped", install: { root } }]);

  configure(box.agent, { npmCommand: [join(box.home, "absent")], packages: ["npm:@llblab/pi-telegram"] });
  expect(box.run(["restore"]).stdout).toMatch(/^Restored/);
});

describe("a project's .pi", () => {
  test.for([
    ["counts when Pi trusts the project", (project) => ({ [project]: true }), {}, true],
    ["counts when Pi trusts a folder above", (project) => ({ [dirname(project)]: true }), {}, true],
    ["counts when Pi trusts all", () => ({}), { defaultProjectTrust: "always" }, true],
    ["is ignored without a decision", () => ({}), {}, false],
    [
      "is ignored when Pi distrusts it",
      (project) => ({ [dirname(project)]: true, [project]: false }),
      {},
      false,
    ],
  ])("%s", ([, decisionsFor, settings, isFound]) => {
    const box = createSandbox();
    const cwd = join(box.home, "project");
    const root = box.install(undefined, join(cwd, ".pi", NPM_INSTALL));
    configure(box.agent, settings);
    writeTree(box.agent, { "trust.json": JSON.stringify(decisionsFor(cwd)) });
    expect(found(box, { cwd })).toEqual(isFound ? { [root]: "pi" } : {});
  });

  test("does not make the checkout around it an install", () => {
    const box = createSandbox();
    const cwd = writeTree(box.install(undefined, join(box.home, "checkout")), {
      ".pi/extensions/tool.ts": "",
    });
    configure(box.agent, { defaultProjectTrust: "always" });
    expect(found(box, { cwd })).toEqual({});
  });
});

test("DIR selects one install anywhere, which is found until it is restored", () => {
  const box = createSandbox();
  const other = box.install();
  const chosen = box.install(undefined, join(box.home, "my checkout"));
  const before = snapshot(box.home);
  box.run(["swap", "my checkout"]);
  expect(box.status().installs).toMatchObject([
    { path: other, condition: "original" },
    { path: chosen, condition: "swapped" },
  ]);
  box.run(["restore"]);
  expect(snapshot(box.home)).toEqual(before);
  expect(found(box)).toEqual({ [other]: "pi" });
});

test.for(["swap", "restore"])("%s says where it looked, or why DIR is wrong", (command) => {
  const box = createSandbox();
  expect(box.run([command])).toMatchObject({ status: 1, stderr: expect.stringContaining(box.agent) });
  expect(box.run([command, "."])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is not a pi-telegram"),
  });
});

describe("the search goes on past", () => {
  test.skipIf(process.platform === "win32")("looping and dangling links", () => {
    const box = createSandbox();
    const root = box.install();
    link("self", join(box.agent, "extensions/self"));
    link("nowhere", join(box.agent, "extensions/dangling"));
    for (const name of ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"])
      link(".", join(box.agent, "git", name));
    expect(found(box, { timeout: 20_000 })).toEqual({ [root]: "pi" });
  });

  test.for(["{ torn", "null", '{"packages":5,"extensions":[null,{},"file://\\u0000/%"]}'])(
    "the settings %s",
    (text) => {
      const box = createSandbox();
      const root = box.install();
      writeTree(box.agent, { "settings.json": text });
      expect(found(box)).toEqual({ [root]: "pi" });
    },
  );

  test.skipIf(!canBeRefusedWrites)("a folder that it may not read, and reports such an install", () => {
    const box = createSandbox();
    const root = box.install();
    box.usePackageCopy();
    const closed = [join(box.agent, "extensions/closed"), join(box.agent, "git/closed"), join(root, "lib")];
    for (const folder of closed) {
      mkdirSync(folder, { recursive: true });
      chmodSync(folder, 0);
    }
    const { installs } = box.status(UNPRIVILEGED);
    for (const folder of closed) chmodSync(folder, 0o755);
    expect(installs).toMatchObject([{ path: root, condition: "unreadable" }]);
  });
});

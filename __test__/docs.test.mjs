// The manual is tested as it is printed. The titled samples of integrating.md need a host, and are
// run by `npm run test:host`.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as api from "pi-telegram-native";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "./support/scratch.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (file) => readFileSync(join(root, file), "utf8");
const pages = [
  "README.md",
  ...readdirSync(join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const blocks = pages.flatMap((page) =>
  [...read(page).matchAll(/^```(\w*)(?: title="(.+)")?\n([^]*?)^```$/gm)].map(
    ([, language, title, code]) => ({ page, language, title, code }),
  ),
);
const samples = (language) =>
  blocks.filter((block) => block.language === language && block.page !== "docs/integrating.md");

test("every code block is of a kind that some test checks, or is plain text", () => {
  const isChecked = ({ page, language, title }) =>
    page === "docs/integrating.md" ? title !== undefined : ["js", "json", "sh", "text"].includes(language);
  expect(blocks.filter((block) => !isChecked(block))).toEqual([]);
});

test.each(samples("js"))("JavaScript sample %# in $page runs", ({ code }) => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules", "pi-telegram-native"), "junction");
  writeFileSync(join(folder, "sample.mjs"), code);
  const env = { ...process.env, PI_CODING_AGENT_DIR: folder };
  expect(() =>
    execFileSync(process.execPath, ["sample.mjs"], { cwd: folder, env, stdio: "pipe" }),
  ).not.toThrow();
});

describe("sample files", () => {
  const OPENERS = {
    "owners.json": (path) => api.createTelegramLockRuntime({ locksPath: path }).getState().lock.pid === 4242,
    "state.json": (path) => api.createTelegramLockRuntime({ statePath: path }).getState().lock.pid === 4242,
    "lock/owner.json": (path, text) =>
      api.encodeOwnerLockRecord(api.readOwnerLockRecord(dirname(path))) === text,
    "guard/owner.d1f0.json": (path) =>
      api.withTelegramFileTransaction(dirname(path), () => !existsSync(path)),
    async "threads.json"(path) {
      const store = api.createTelegramTopicTargetStore({ path });
      await store.load();
      return store.getByProfileKey("profile:work:cwd:/srv/app").threadName === "Atlas";
    },
  };

  test.each(samples("json"))("$title opens", async ({ title, code }) => {
    const path = join(scratchFolder(), title);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code, { mode: 0o600 });
    expect(await OPENERS[title](path, code)).toBe(true);
  });
});

const COMMAND_IN_CODE = /(?:`|dist\/cli\.cjs )(swap|restore|status|doctor)\b([^`#\n]*)/g;

test.each(pages)("the scripts, commands and links that %s names exist", (page) => {
  const text = read(page);
  const { scripts } = JSON.parse(read("package.json"));
  for (const [, name] of text.matchAll(/\bnpm run ([\w:-]+)/g)) expect(scripts).toHaveProperty([name]);
  for (const [, command, rest] of text.matchAll(COMMAND_IN_CODE)) {
    const help = execFileSync(process.execPath, [join(root, "dist", "cli.cjs"), command, "--help"], {
      encoding: "utf8",
    });
    for (const flag of [command, ...(rest.match(/--[\w-]+/g) ?? [])]) expect(help).toContain(flag);
  }
  const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(links.filter((target) => !existsSync(join(root, dirname(page), target)))).toEqual([]);
});

test("the API page names every export", () => {
  const page = read("docs/api.md");
  expect(Object.keys(api).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

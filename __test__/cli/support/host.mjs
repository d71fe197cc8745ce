// Installs with the layout of a pi-telegram release, around the small host of these tests.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";

const read = (name) => readFileSync(new URL(`small-host/${name}`, import.meta.url), "utf8");

export function writeTree(root, files) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }
  return root;
}

/** No calls judge a thread store, so this one only has to show who answers. */
const THREAD_SOURCES = {
  "lib/threads.ts": `
    export const getTelegramTopicIdentityName = (): string => "original";
    export const getTelegramStatePath = (): string => "original";
    export const getTelegramLeaderSessionHandoff = (): string => "original";`,
  "lib/thread-reconciler.ts": "export const planThreadReconciliation = () => {};",
  "lib/telegram-api.ts": "export class TelegramApiCommitUnknownError extends Error {}",
};

/** Up to 0.36 a host has a thread store, and later a compiled copy. `edit` changes the locks module. */
export function hostFiles(version, edit = (source) => source) {
  const sources = {
    "lib/paths.ts": read("paths.ts"),
    "lib/locks.ts": `// ${version}, déjà vu\r\n${edit(read("locks.ts"))}`,
  };
  const compiled = Object.entries(sources).map(([file, source]) => [
    `dist/${file.replace(/\.ts$/, ".js")}`,
    transformSync(source, { loader: "ts" }).code.replaceAll('.ts";', '.js";'),
  ]);
  return {
    "package.json": JSON.stringify({ name: "@llblab/pi-telegram", version, type: "module" }),
    ...sources,
    ...(version.startsWith("0.36.") ? THREAD_SOURCES : Object.fromEntries(compiled)),
  };
}

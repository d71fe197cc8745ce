/**
 * The module that takes the place of a host module. It depends on nothing in the addon's folder, so
 * that Pi starts whatever happens to that folder.
 */
import { posix } from "node:path";
import { GENERATIONS, type TelegramHostGeneration } from "../../locks/generations.js";
import {
  ADDON_FOLDER,
  type HostModule,
  LIBRARY_FILE,
  MANIFEST_FILE,
  originalOf,
  relocatedOf,
} from "../installs/layout.js";
import { RECORD_KEY_PREFIX } from "./choice.js";
import { type Port, portsOf } from "./ports.js";
import type { Source } from "./source.js";

function renderImport({ name, from, isModule }: Port): string {
  if (from === undefined) return "";
  return `import ${isModule ? `* as ${name}` : `{ ${name} }`} from ${JSON.stringify(from)};\n`;
}

function renderMember({ name, from, isModule }: Port): string {
  return from === undefined ? `${name}: ${isModule ? "original" : `original.${name}`}` : name;
}

export function renderShim(module: HostModule, source: Source, generation: TelegramHostGeneration): string {
  const ts = (text: string) => (module.file.endsWith(".ts") ? text : "");
  const original = `"./${posix.basename((source.relocated ? relocatedOf : originalOf)(module.file))}"`;
  const ports = portsOf(module, source);
  const members = ports.map(renderMember);
  const binding =
    module.kind === "locks"
      ? `bindTelegramLocks({ generation: "${generation}", ${members.join(", ")} })`
      : `bindTelegramThreads({ ${members.join(", ")} })`;
  const { replaces, exports: storageExports } = GENERATIONS[generation];
  const selected = module.kind === "threads" || replaces === "modules" ? source.exports : storageExports;
  const exports = [
    ...selected.map((name) => `export const ${name} = selected.${name};\n`),
    source.exports.includes("default") ? `export { default } from ${original};\n` : "",
  ];
  // `restore` knows a shim by its first sentence. The host's own tests want a "Zones:" line in the header of each module.
  return `/**
 * Written by \`pi-telegram-native swap\`. Edits are lost: \`pi-telegram-native restore\` removes this file.
 * Zones: native addon, module selection
 * Exports the addon's ${module.kind} functions, or those of ${original} when the addon is off or cannot load.
 */
import { createHash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as original from ${original};
${ports.map(renderImport).join("")}
export * from ${original};

const root = realpathSync(fileURLToPath(new URL("${posix.relative(posix.dirname(module.file), ".")}", import.meta.url)));
// This outlives a reload. All shims of the install share it, and the addon's Pi extension reads its choice.
const record = ((globalThis${ts(" as Record<symbol, any>")})[Symbol.for("${RECORD_KEY_PREFIX}" + root)] ??= {});

function loadAddon() {
  const folder = join(root, "${ADDON_FOLDER}");
  const manifest = JSON.parse(readFileSync(join(folder, "${MANIFEST_FILE}"), "utf8"));
  if (JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version !== manifest.hostVersion) {
    throw new Error("pi-telegram was updated after the swap");
  }
  const load = createRequire(import.meta.url);
  const library = join(folder, "${LIBRARY_FILE}");
  // A process keeps the first binary that it loads from a path. That one serves only a host that it was judged with.
  if (load.cache[library]) {
    const first = record.loaded?.manifest;
    const isSameBuild = JSON.stringify(first?.sha256) === JSON.stringify(manifest.sha256);
    if (isSameBuild || first?.hostVersion === manifest.hostVersion) return record.loaded;
    throw new Error("this process has an earlier build of the addon, and the next Pi to start will load the new one");
  }
  // Loading a truncated binary kills the process, with no error to catch.
  for (const [name, sum] of Object.entries(manifest.sha256)) {
    if (createHash("sha256").update(readFileSync(join(folder, name))).digest("hex") !== sum) {
      throw new Error(name + " is damaged");
    }
  }
  return (record.loaded = { addon: load(library), manifest });
}

function select()${ts(": typeof original")} {
  const mode = process.env.PI_TELEGRAM_NATIVE;
  const earlier = record.choice;
  const warn = (text${ts(": string")}) => console.warn("pi-telegram-native: " + text.replace(/\\p{Cc}+/gu, " "));
  if (mode === "off") {
    record.choice = { state: "off" };
    return original;
  }
  if (!earlier && mode && mode !== "require") {
    warn('PI_TELEGRAM_NATIVE is ignored, because it is neither "off" nor "require".');
  }
  try {
    const { addon, manifest } = loadAddon();
    const bound = addon.${binding};
    record.choice = { state: "active", addonVersion: manifest.addonVersion };
    return { ...original, ...bound };
  } catch (cause) {
    const problem = cause instanceof Error ? cause.message : String(cause);
    record.choice = { state: "failed", problem };
    const failure = "the addon did not load (" + problem + ")";
    if (mode === "require") {
      throw new Error("pi-telegram-native: " + failure + ", and PI_TELEGRAM_NATIVE=require forbids the original.", { cause });
    }
    if (earlier?.problem !== problem) warn(failure + ", so the original is used. /telegram-native doctor says what to do.");
    return original;
  }
}

const selected = select();

${exports.join("")}`;
}

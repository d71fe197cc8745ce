/** The child process that compares a host with the addon. It works in its current folder. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findDifference } from "../../../conformance/index.js";
import { messageOf } from "../../../errors.js";
import { GENERATIONS, type TelegramHostGeneration } from "../../../locks/generations.js";
import { LIBRARY_FILE } from "../../installs/layout.js";
import { loadModule } from "./load.js";
import { type Case, CASE_FILE, type Verdict, VERDICT_FILE } from "./protocol.js";

const { bindTelegramLocks } = require(join(__dirname, LIBRARY_FILE));

function loadOriginal(root: string, { file, text, ports }: Case["modules"][number]) {
  try {
    const { exports, require } = loadModule(join(root, file), text);
    const values = ports.map(({ name, from, isModule }) => {
      const origin = from === undefined ? exports : require(from);
      return [name, isModule ? origin : origin[name]];
    });
    return { file, exports, ports: Object.fromEntries(values) };
  } catch (cause) {
    throw new Error(`${file} cannot be loaded: ${messageOf(cause)}`, { cause });
  }
}

function differenceFrom(generation: TelegramHostGeneration, loaded: ReturnType<typeof loadOriginal>[]) {
  for (const { file, exports } of loaded) {
    const missing = GENERATIONS[generation].exports.filter((name) => typeof exports[name] !== "function");
    if (missing.length > 0) return `${file} does not export ${missing.join(", ")}`;
  }
  // The last module is the one that Pi loads. With its original as a port, the addon could hand calls to
  // that, and they would agree whatever it did.
  const addon = bindTelegramLocks({ ...loaded.at(-1)!.ports, generation, original: undefined });
  const originals = Object.fromEntries(loaded.map(({ file, exports }) => [file, exports]));
  return findDifference(originals, addon, { generation, isThorough: false }, process.cwd());
}

function judge({ root, modules, generations }: Case): Verdict {
  let loaded;
  try {
    loaded = modules.map((module) => loadOriginal(root, module));
  } catch (error) {
    return { difference: messageOf(error) };
  }
  const differences = [];
  for (const generation of generations) {
    const difference = differenceFrom(generation, loaded);
    if (difference === undefined) return { generation };
    // A refusal is remembered, and must not be this machine's fault.
    const shortage = /\b(?:ENOSPC|EDQUOT|EMFILE|ENFILE|ENOMEM)\b/u.exec(difference);
    if (shortage) throw new Error(`${shortage[0]} in ${process.cwd()}`);
    differences.push(difference);
  }
  return { difference: differences[0]! };
}

try {
  writeFileSync(VERDICT_FILE, JSON.stringify(judge(JSON.parse(readFileSync(CASE_FILE, "utf8")))));
} catch (error) {
  writeFileSync(process.stderr.fd, messageOf(error));
  process.exitCode = 1;
}
// The host's code may have left a timer running.
process.exit();

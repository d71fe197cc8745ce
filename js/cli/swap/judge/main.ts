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

/** Loads a module, and returns the test of how it differs from a generation of the addon. */
function prepare(root: string, { file, text, ports }: Case["modules"][number]) {
  let original: Record<string, unknown>;
  let boundPorts: object;
  try {
    const module = loadModule(join(root, file), text);
    original = module.exports;
    boundPorts = Object.fromEntries(
      ports.map(({ name, from, isModule }) => {
        const origin = from === undefined ? original : module.require(from);
        return [name, isModule ? origin : origin[name]];
      }),
    );
  } catch (error) {
    return () => `${file} cannot be loaded: ${messageOf(error)}`;
  }
  return (generation: TelegramHostGeneration) => {
    const missing = GENERATIONS[generation].exports.filter((name) => typeof original[name] !== "function");
    if (missing.length > 0) return `${file} does not export ${missing.join(", ")}`;
    // With the original as a port, the addon could hand calls to it, and they would agree whatever it did.
    const addon = bindTelegramLocks({ ...boundPorts, generation, original: undefined });
    const difference = findDifference(original, addon, { generation, isThorough: false }, process.cwd());
    return difference && `In ${file}, ${difference}`;
  };
}

function judge({ root, modules, generations }: Case): Verdict {
  const tests = modules.map((module) => prepare(root, module));
  let likeliest: string | undefined;
  for (const generation of generations) {
    const difference = tests.reduce<string | undefined>(
      (found, test) => found ?? test(generation),
      undefined,
    );
    if (difference === undefined) return { generation };
    likeliest ??= difference;
  }
  return { difference: likeliest! };
}

writeFileSync(VERDICT_FILE, JSON.stringify(judge(JSON.parse(readFileSync(CASE_FILE, "utf8")))));
// The host's code may have left a timer running.
process.exit();

// Files at and past each limit. Each is written to by a process with a cap on memory and time.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [MAX_BYTES, MAX_VALUES, MAX_DEPTH] = [64 << 20, 2_000_000, 128];
const CAP_SECONDS = 50;

/** What Node reserves before it runs anything, which on Node 24 is over 500 MiB. The caps come on top. */
const IDLE_KIB =
  process.platform === "linux"
    ? parseInt(
        String(
          execFileSync(process.execPath, [
            "-p",
            'fs.readFileSync("/proc/self/status", "utf8").split("VmData:")[1]',
          ]),
        ),
      )
    : 0;

/**
 * @typedef {import("./files.mjs").FileKind} FileKind
 * @typedef {object} Input
 * @property {string} name
 * @property {"accepted" | "refused" | "either"} expected
 * @property {number} capMib
 * @property {(file: FileKind) => string} text
 * @property {number} [size] The file is extended to this size with a hole.
 */

/** @type {(file: FileKind, depth: number) => string} */
const nested = (file, depth) => file.around("[".repeat(depth - file.depth) + "]".repeat(depth - file.depth));

/** @type {(item: string) => Input["text"]} */
const packedWith = (item) => (file) =>
  file.around(`[${`${item},`.repeat((MAX_BYTES - 100) / (item.length + 1))}0]`);

/** @type {(bytes: number) => Input["text"]} */
const paddedTo = (bytes) => (file) => file.around("0").padEnd(bytes);

/** @type {Input[]} */
export const cheapInputs = [
  { name: "128 deep", expected: "accepted", capMib: 256, text: (file) => nested(file, MAX_DEPTH) },
  { name: "129 deep", expected: "refused", capMib: 256, text: (file) => nested(file, MAX_DEPTH + 1) },
  { name: "100,000 deep", expected: "refused", capMib: 256, text: (file) => nested(file, 100_000) },
  { name: "64 MiB and a byte", expected: "refused", capMib: 256, text: paddedTo(0), size: MAX_BYTES + 1 },
  {
    name: "a value too many",
    expected: "refused",
    capMib: 256,
    text: (file) => repeated("0", MAX_VALUES)(file),
  },
  { name: "1 GiB", expected: "refused", capMib: 256, text: paddedTo(0), size: 1 << 30 },
];

/** @type {(item: string, values: number) => Input["text"]} */
const repeated = (item, values) => (file) => file.around(`[${`${item},`.repeat(values)}0]`);

/** @param {string} value */
const keys = (value = "0") =>
  Array.from({ length: MAX_VALUES - 100 }, (_, key) => `"k${key}":${value}`).join(",");

/**
 * Indented, this would be half a gigabyte.
 * @type {Input["text"]}
 */
const deepNumbers = (file) =>
  file.around(`${"[".repeat(120)}${"0,".repeat(MAX_VALUES - 200)}0${"]".repeat(120)}`);

/**
 * Some of those that are within the limits outgrow them when they are indented, unless the writer drops them.
 * @type {Input[]}
 */
export const costlyInputs = [
  { name: "64 MiB", expected: "accepted", capMib: 1024, text: paddedTo(MAX_BYTES) },
  { name: "64 MiB of numbers", expected: "either", capMib: 512, text: packedWith("0") },
  { name: "64 MiB of objects", expected: "either", capMib: 512, text: packedWith("{}") },
  { name: "64 MiB of arrays", expected: "either", capMib: 512, text: packedWith("[0]") },
  { name: "the most numbers", expected: "either", capMib: 1400, text: repeated("0", MAX_VALUES - 100) },
  {
    name: "the most objects",
    expected: "either",
    capMib: 1400,
    text: repeated('{"a":0}', MAX_VALUES / 2 - 100),
  },
  {
    name: "the most nested objects",
    expected: "either",
    capMib: 1400,
    text: repeated(`${'{"a":'.repeat(9)}0${"}".repeat(9)}`, MAX_VALUES / 10 - 100),
  },
  {
    name: "the most profiles or members",
    expected: "either",
    capMib: 1400,
    text: (file) =>
      file.depth === 1 ? file.around(`0,${keys()}`) : `{"version":2,"profiles":{${keys("{}")}}}`,
  },
  { name: "the most keys", expected: "either", capMib: 1400, text: (file) => file.around(`{${keys()}}`) },
  { name: "the deepest numbers", expected: "either", capMib: 1400, text: deepNumbers },
];

const WRITER = `
  const { files } = await import(${JSON.stringify(new URL("files.mjs", import.meta.url))});
  const [name, folder] = process.argv.slice(1);
  const began = performance.now();
  const error = await files.find((file) => file.name === name).write(folder, "new").then(() => {}, String);
  const [ms, mib] = [performance.now() - began, process.resourceUsage().maxRSS / 1024].map(Math.round);
  console.log(JSON.stringify({ error, ms, mib }));`;

/**
 * A refusal must be a `RangeError` that names the file, and must leave the file alone.
 * @param {string} root
 * @param {FileKind} file
 * @param {Input} input
 */
export function tryInput(root, file, { name, expected, capMib, text, size }) {
  const folder = mkdtempSync(join(root, "limit-"));
  const path = file.path(folder);
  writeFileSync(path, text(file), { mode: 0o600 });
  if (size) truncateSync(path, size);
  const before = statSync(path);

  const capped = `ulimit -d ${IDLE_KIB + capMib * 1024} && exec "$@"`;
  const node = [process.execPath, "--input-type=module", "-e", WRITER, file.name, folder];
  const child = spawnSync("sh", ["-c", capped, "sh", ...node], {
    encoding: "utf8",
    timeout: CAP_SECONDS * 1000,
  });
  const label = `${file.name}, ${name}`;
  assert.equal(child.status, 0, `${label}: ended by ${child.signal}. ${child.stderr}`);

  const { error, ms, mib } = JSON.parse(child.stdout);
  const outcome = error ? "refused" : "accepted";
  assert([outcome, "either"].includes(expected), `${label}: ${outcome}. ${error}`);
  assert(!error || (error.startsWith("RangeError") && error.includes(path)), `${label}: ${error}`);
  assert.equal(
    statSync(path).ino === before.ino,
    Boolean(error),
    `${label}: ${outcome}, but the file says not.`,
  );
  rmSync(folder, { recursive: true });
  return { file: file.name, input: name, outcome, ms, mib };
}

// `npm run bench [-- --write] [PATTERN]`: times each host's swapped modules beside its own.
// PATTERN picks rows by name. --write puts the main rows into docs/.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { cpus, release, tmpdir, type } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fromRoot } from "../scripts/build/project.mjs";
import {
  copyHost,
  isolatedEnvironment,
  readyTrees,
  runCommandLine,
  versionOf,
} from "../scripts/host/checkout.mjs";
import { ALL_CASES, MAIN_CASES } from "./cases/index.mjs";
import { drawChart } from "./chart.mjs";
import { CONDITIONS } from "./conditions.mjs";
import { PROCESSES, timeWaits } from "./contention.mjs";
import { CURRENT } from "./fixtures.mjs";
import { HEADER, toMarkdown } from "./format.mjs";

/** @typedef {import("./format.mjs").Row} Row */

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { write: { type: "boolean" } },
});
const pattern = new RegExp(positionals[0] ?? "", "i");
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "ptn-bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
// Without a journal, ext4 steps over each inode that was freed nearby in the last minutes whenever it makes a file.
// This spreads the agent folders over the disk, so that no side pays for what ran before it.
spawnSync("chattr", ["+T", scratch]);
Object.assign(process.env, isolatedEnvironment(join(scratch, "home")), { TMPDIR: scratch });

/** @type {Map<string, string>} */
const swappedCopies = new Map();

/** The original and a swapped copy of the first ready tree of such a release. @param {RegExp} wanted */
function treesOf(wanted) {
  const tree = readyTrees().find((each) => wanted.test(versionOf(each)));
  if (!tree) return undefined;
  const swapped = swappedCopies.get(tree) ?? copyHost(join(scratch, versionOf(tree)), tree);
  if (!swappedCopies.has(tree)) runCommandLine(process.env, "swap", swapped);
  swappedCopies.set(tree, swapped);
  return [tree, swapped];
}

/** @type {(benchmark: import("./fixtures.mjs").Case, trees: string[]) => Row["timings"]} */
function timeCase({ name, condition = "plain" }, trees) {
  return CONDITIONS[condition](scratch, (env) => {
    const options = /** @type {const} */ ({ env: { ...process.env, ...env }, encoding: "utf8" });
    return JSON.parse(
      execFileSync(process.execPath, [fromRoot("bench", "run-case.mjs"), name, ...trees], options),
    );
  });
}

/** @type {{ name: string, release: RegExp, target?: number, isMain: boolean, time: (trees: string[]) => Promise<Row["timings"]> }[]} */
const jobs = ALL_CASES.map((each) => ({
  ...each,
  isMain: MAIN_CASES.includes(each),
  time: async (trees) => timeCase(each, trees),
}));
jobs.splice(MAIN_CASES.length, 0, {
  name: `p99 wait for the guard, ${PROCESSES} processes`,
  release: CURRENT,
  target: 10,
  isMain: true,
  time: async ([original = "", swapped = ""]) => [await timeWaits(original), await timeWaits(swapped)],
});

const machine = `Node ${process.versions.node}, ${type()} ${release().split("-")[0]}, ${cpus().length} cores of ${cpus()[0]?.model}.`;
console.log([machine, "", ...HEADER].join("\n"));
/** @type {Row[]} */
const mainRows = [];
for (const { name, release: wanted, target, isMain, time } of jobs.filter((job) => pattern.test(job.name))) {
  const trees = treesOf(wanted);
  try {
    if (!trees) throw new Error("PI_TELEGRAM_TREES has no such release");
    const row = { name, target, timings: await time(trees) };
    console.log(toMarkdown(row));
    if (isMain) mainRows.push(row);
  } catch (error) {
    console.log(`| ${name} | Not run: ${String(error).split("\n")[0]} |`);
    process.exitCode = 1;
  }
}

if (values.write) {
  if (mainRows.length < jobs.filter(({ isMain }) => isMain).length)
    throw new Error("--write needs every main row.");
  const page = fromRoot("docs", "performance.md");
  const results = [machine, "", ...HEADER, ...mainRows.map(toMarkdown), ""].join("\n");
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(
      /(?<=<!-- results -->\n)[^]*(?=<!-- end of results -->)/,
      () => results,
    ),
  );
  writeFileSync(fromRoot("docs", "performance.svg"), drawChart(mainRows));
}

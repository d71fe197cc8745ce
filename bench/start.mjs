// What the extension and the shims add to a start of Pi: npm run bench:start -- HOST...
// Each HOST is an unswapped pi-telegram. Every sample is a new process, which loads as Pi does.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fromCaller, fromRoot } from "../scripts/build/project.mjs";

const ROUNDS = 21;
const LIMIT_MS = 25;

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/**
 * @param {string} source
 * @param {string} agent
 */
function measure(source, agent) {
  const env = { ...process.env, PI_CODING_AGENT_DIR: agent, PI_TELEGRAM_NATIVE: "require" };
  const node = (/** @type {string[]} */ ...args) =>
    execFileSync(process.execPath, args, { env, encoding: "utf8" });
  const original = join(agent, "original");
  const swapped = join(agent, "npm", "node_modules", "@llblab", "pi-telegram");
  const filter = (/** @type {string} */ path) =>
    path === source || !/^(node_modules|\.git)$/.test(basename(path));
  for (const copy of [original, swapped]) cpSync(source, copy, { recursive: true, filter });
  node(fromRoot("dist", "cli.cjs"), "swap", swapped);

  /** @type {(...args: string[]) => { modules: number, extension: number }} */
  const probe = (...args) => JSON.parse(node(fromRoot("bench", "start-probe.mjs"), ...args));
  const round = () => ({
    before: probe(original),
    after: probe(swapped, fromRoot("pi-telegram-native.mjs")),
  });
  // The first round fills the loader's cache of compiled TypeScript.
  const rounds = Array.from({ length: ROUNDS + 1 }, round).slice(1);
  return {
    shims: median(rounds.map(({ before, after }) => after.modules - before.modules)),
    extension: median(rounds.map(({ after }) => after.extension)),
  };
}

const hosts = process.argv.slice(2).map(fromCaller);
if (hosts.length === 0) throw new Error("Usage: npm run bench:start -- HOST...");
for (const host of hosts) {
  const agent = mkdtempSync(join(tmpdir(), "bench-start-"));
  try {
    const { shims, extension } = measure(host, agent);
    const [a, b, total] = [shims, extension, shims + extension].map((ms) => ms.toFixed(1));
    console.log(`${host}: shims ${a} ms + extension ${b} ms = ${total} ms (the limit is ${LIMIT_MS})`);
    if (shims + extension >= LIMIT_MS) process.exitCode = 1;
  } finally {
    rmSync(agent, { recursive: true, force: true });
  }
}

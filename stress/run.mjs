// `npm run stress [-- --seed N] [--kills N] [part ...]`. With no part named, all of them run.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { runCrowd } from "./crowd.mjs";
import { files } from "./files.mjs";
import { cheapInputs, costlyInputs, tryInput } from "./limits.mjs";
import { VOLUMES } from "./volumes.mjs";

const { values, positionals } = parseArgs({
  options: { seed: { type: "string" }, kills: { type: "string", default: "1000" } },
  allowPositionals: true,
});
const seed = Number(values.seed ?? Date.now() % 1e9);

/**
 * The checkout's locks module as plain JavaScript, which any Node starts quickly.
 * @param {string} folder
 */
function typescriptPeer(folder) {
  if (!process.env.PI_TELEGRAM_DIR) return undefined;
  const [source, outfile] = [join(process.env.PI_TELEGRAM_DIR, "lib/locks.ts"), join(folder, "peer.mjs")];
  buildSync({ entryPoints: [source], outfile, bundle: true, platform: "node", format: "esm" });
  return pathToFileURL(outfile).href;
}

/** @type {Record<string, (folder: string) => unknown>} */
const parts = {
  async crowd(folder) {
    const typescript = typescriptPeer(folder);
    console.log(`Seed ${seed}. Of 8 processes, ${typescript ? 4 : 0} run pi-telegram's TypeScript.`);
    const reports = [];
    for (const volume of [undefined, ...(process.platform === "linux" ? VOLUMES : [])]) {
      const kills = Math.ceil(Number(values.kills) / (volume ? VOLUMES.length : 1));
      const options = { kills, increments: kills * 50, seed, typescript, volume };
      reports.push({
        volume: volume ?? "real",
        ...(await runCrowd(join(folder, volume ?? "real"), options)),
      });
    }
    console.table(reports);
  },
  leaks(folder) {
    const script = fileURLToPath(new URL("leaks.mjs", import.meta.url));
    const report = execFileSync(process.execPath, ["--expose-gc", script, folder, "1000000", "10000"]);
    console.log("Growth over a million calls, and over 10,000 runtimes and stores:");
    console.table(JSON.parse(String(report)));
  },
  limits(folder) {
    const inputs = [...cheapInputs, ...costlyInputs];
    console.table(inputs.flatMap((input) => files.map((file) => tryInput(folder, file, input))));
  },
  power(folder) {
    const script = fileURLToPath(new URL("power.mjs", import.meta.url));
    if (process.platform !== "linux" || process.getuid?.() !== 0)
      throw new Error("Cutting the power needs root on Linux.");
    console.log(`Seed ${seed}.`);
    execFileSync("unshare", ["--mount", process.execPath, script, folder, String(seed)], {
      stdio: "inherit",
    });
  },
  model() {
    const command = ["test", "--locked", "--release", "guard::model", "--", "--ignored", "--nocapture"];
    execFileSync("cargo", command, { stdio: "inherit" });
  },
};

for (const name of positionals.length ? positionals : Object.keys(parts)) {
  const part = parts[name];
  if (!part) throw new Error(`There is no part "${name}". Choose from: ${Object.keys(parts).join(", ")}.`);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ptn-stress-")));
  const began = performance.now();
  console.log(`\n${name}, in ${folder}, which is kept if it fails`);
  await part(folder);
  console.log(`${name} passed in ${Math.round((performance.now() - began) / 1000)} s`);
  rmSync(folder, { recursive: true });
}

// Cuts the power on images of real file systems. It needs root, loop devices, strace and each mkfs.
// `run.mjs` starts it in a mount namespace of its own, so that no mount outlives it.
//
// A cut kills the writers and copies the image, which holds only what the file system has sent to its
// disk. The copy is then mounted, and its files are dated before the boot.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const [folder = "", seed = "1", cuts = "200"] = process.argv.slice(2);
const [image, volume] = [join(folder, "image"), join(folder, "volume")];
const agent = join(volume, "agent");

/** The smallest sizes, in MiB, at which each mkfs uses its usual layout. The images are sparse. */
const SIZES = { ext4: 512, xfs: 300, btrfs: 256 };
const WRITES = "TSttssss";
const CUTS_PER_IMAGE = 10;
const WRITER = fileURLToPath(new URL("power-writer.mjs", import.meta.url));
const WITHOUT_FLUSHES = ["strace", "-fqq", "-o/dev/null", "-etrace=fsync", "-einject=fsync:retval=0"];

let state = (Number(seed) % 2_147_483_646) + 1;
/** @param {number} limit */
const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
/** @type {(letters: string, count: number) => string} */
const draw = (letters, count) => Array.from({ length: count }, () => letters[below(letters.length)]).join("");
/** @type {(command: string, ...rest: string[]) => string} */
const run = (command, ...rest) => execFileSync(command, rest, { encoding: "utf8", stdio: "pipe" });

/** @typedef {Record<string, number>} Counters */
/** @typedef {"flush" | "fallback"} Protection */

/**
 * Each letter of `steps` is an action of power-writer.mjs: capitals change users' data.
 * @type {(role: string, steps: string, hear: (message: any) => void, prefix?: string[]) => { ready: Promise<unknown>, ended: Promise<unknown[]>, go(): void, kill(): void }}
 */
function start(role, steps, hear, prefix = []) {
  const [command = "", ...rest] = [
    ...prefix,
    process.execPath,
    WRITER,
    JSON.stringify({ agent, role, steps }),
  ];
  const child = spawn(command, rest, { detached: true });
  const lines = createInterface({ input: child.stdout });
  const ended = once(child, "close");
  lines.on("line", (line) => (line.includes("ready") ? lines.emit("ready") : hear(JSON.parse(line))));
  child.stderr.on("data", (text) => hear({ error: String(text) }));
  return {
    ready: Promise.race([once(lines, "ready"), ended]),
    ended,
    go: () => void child.stdin.write("go"),
    kill: () => void (child.exitCode ?? child.signalCode ?? process.kill(-Number(child.pid), "SIGKILL")),
  };
}

/**
 * Checks what the last cut left, and writes until the next. Returns what was lost, if anything.
 * @param {Counters} saved What has been acknowledged so far.
 * @param {boolean} hasPeer
 * @param {Protection} [without]
 */
async function liveUntilCut(saved, hasPeer, without) {
  /** @type {string[]} */
  const faults = [];
  const hear = (/** @type {{ found?: Counters, saved?: Counters, error?: string }} */ message) => {
    const { found, error } = message;
    const isLost = found && Object.entries(saved).some(([name, count]) => Number(found[name]) < count);
    if (isLost) faults.push(`Saved ${JSON.stringify(saved)}, but found ${JSON.stringify(found)}.`);
    if (error) faults.push(error);
    Object.assign(saved, message.saved);
  };
  // Half of the cuts follow a journal commit just after a rename. The others come at any moment, and a few of
  // those late enough for the background to be at work.
  const isTimed = below(2) === 0;
  const steps = isTimed
    ? draw(WRITES, 20_000)
    : `.${draw(WRITES, below(20))}${draw("!!?", 1)}${draw(WRITES, 1)}`;
  const peer = hasPeer ? start("peer", draw("Pppqq...", 20_000), hear) : undefined;
  await peer?.ready;
  const addon = start("addon", steps, hear, without === "flush" ? WITHOUT_FLUSHES : []);
  await addon.ready;
  if (faults.length === 0) peer?.go();
  await (isTimed ? sleep(below(10) === 0 ? 480 + below(60) : below(40)) : addon.ended);
  for (const writer of [addon, peer]) writer?.kill();
  await Promise.all([addon.ended, peer?.ended]);
  return faults[0];
}

/** Replaces the image with what its disk holds now. The copy counts only if no write came during it. */
function cutPower() {
  const device = basename(run("findmnt", "-no", "SOURCE", volume).trim());
  const activity = () => fs.readFileSync(`/sys/block/${device}/stat`, "utf8").trim().split(/ +/);
  for (let isSteady = false; !isSteady;) {
    const [, , , , writes, , , , inFlight] = activity();
    run("cp", "--sparse=always", image, `${image}.cut`);
    const [, , , , writesAfter, , , , inFlightAfter] = activity();
    isSteady = writes === writesAfter && inFlight === "0" && inFlightAfter === "0";
  }
  run("umount", volume);
  fs.renameSync(`${image}.cut`, image);
  run("mount", "-o", "loop", image, volume);
  for (const name of fs.readdirSync(volume, { recursive: true }))
    fs.utimesSync(join(volume, String(name)), 1, 1);
}

/** @param {string} name */
function isRuined(name) {
  const path = join(agent, "tmp", name, "state.json");
  const text = fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "}\n";
  return text.includes("\0") || !text.endsWith("}\n");
}

/**
 * Stops at the first loss.
 * @param {keyof SIZES} system
 * @param {number} count
 * @param {Protection} [without]
 */
async function cutRepeatedly(system, count, without) {
  const report = { system, without, cuts: 0, withPeer: 0, ruinedThreads: 0, ruinedStates: 0, loss: "" };
  while (report.cuts < count && !report.loss) {
    fs.writeFileSync(image, "");
    fs.truncateSync(image, SIZES[system] << 20);
    run(`mkfs.${system}`, "-q", image);
    run("mount", "-o", "loop", image, volume);
    fs.mkdirSync(agent);
    run("sync", "-f", agent);
    /** @type {Counters} */
    const saved = {};
    // One more life than cuts, to check the last of them.
    for (let life = 0; ; life++) {
      const hasPeer = life > 0 && below(3) === 0;
      report.loss = (await liveUntilCut(saved, hasPeer, without)) ?? "";
      if (report.loss || life === CUTS_PER_IMAGE) break;
      cutPower();
      if (without === "fallback")
        fs.rmSync(join(agent, "pi-telegram-native"), { recursive: true, force: true });
      report.cuts++;
      report.withPeer += Number(hasPeer);
      report.ruinedThreads += Number(isRuined("telegram"));
      report.ruinedStates += Number(isRuined("pi-telegram"));
    }
    run("umount", volume);
  }
  return report;
}

fs.mkdirSync(volume);
const systems = /** @type {(keyof SIZES)[]} */ (Object.keys(SIZES));
const [reports, controls] = [/** @type {any[]} */ ([]), /** @type {any[]} */ ([])];
for (const system of systems) {
  if (!fs.readFileSync("/proc/filesystems", "utf8").includes(`\t${system}\n`)) {
    console.log(`This kernel has not loaded ${system}, so it is left out.`);
    continue;
  }
  const report = await cutRepeatedly(system, Number(cuts));
  assert(!report.loss, `${system}, seed ${seed}, after cut ${report.cuts}: ${report.loss}`);
  console.log(`${system} lost nothing in ${report.cuts} cuts.`);
  reports.push(report);
  for (const without of /** @type {const} */ (["flush", "fallback"]))
    controls.push(await cutRepeatedly(system, 50, without));
}
console.table(reports, ["system", "cuts", "withPeer", "ruinedThreads", "ruinedStates"]);
console.log("The same run must lose data when flushes do nothing, and when the copies are taken away:");
console.table(controls, ["system", "without", "cuts", "loss"]);
for (const without of ["flush", "fallback"]) {
  const isCaught = controls.some((report) => report.without === without && report.loss.startsWith("Saved"));
  assert(isCaught, `The run cannot tell that the ${without} is missing.`);
}

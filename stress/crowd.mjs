// Eight processes count and elect leaders through one folder, while half of them keep being killed.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { withTelegramFileTransaction, writeLocks } from "pi-telegram-native/locks";
import { files, guardOf, guardedFiles } from "./files.mjs";
import { emulate } from "./volumes.mjs";

const PROCESSES = 8;
/** The others live through the whole run, since only a long life can reach a timeout. */
const MORTALS = 4;

/**
 * Checks the log for a number that was counted twice, and for a leader elected while another lived.
 * @param {string} log
 */
export function audit(log) {
  const [counted, killed] = [new Set(), new Set()];
  let [leader, terms, longestWaitMs] = ["", 0, 0];
  for (const line of log.trimEnd().split("\n")) {
    const [event, name = "", value] = line.split(" ");
    if (event === "waited") longestWaitMs = Math.max(longestWaitMs, Number(value));
    if (event === "counted") {
      assert(!counted.has(Number(value)), `Lost update: ${value} was counted twice.`);
      counted.add(Number(value));
    }
    if (event === "won" && !killed.has(name)) {
      assert(!leader, `Double leader: ${name} won while ${leader} led.`);
      [leader, terms] = [name, terms + 1];
    }
    if (event === "killed") killed.add(name);
    if ((event === "killed" || event === "left") && leader === name) leader = "";
  }
  return { counted, terms, longestWaitMs };
}

/**
 * @param {string} agent The files go where pi-telegram keeps them in this folder.
 * @param {{ kills: number, increments: number, seed: number, typescript?: string, volume?: string }} options
 *   `typescript` is the URL of a module that every second process uses in the addon's place.
 *   `volume` is one of those that `volumes.mjs` emulates.
 */
export async function runCrowd(agent, { kills, increments, seed, typescript, volume }) {
  const folder = join(agent, "tmp", "pi-telegram");
  mkdirSync(folder, { recursive: true });
  const env = volume ? emulate(volume, agent) : {};
  const [counterPath, logPath] = [join(folder, "counter.json"), join(folder, "events.log")];
  writeFileSync(counterPath, JSON.stringify({ count: 0, padding: "" }));
  let [born, failure] = [0, ""];

  /** @param {number} seat */
  function start(seat) {
    const peer = typescript && seat % 2 ? [typescript] : [];
    const name = `${peer.length ? "typescript" : "addon"}-${++born}`;
    const child = fork(new URL("member.mjs", import.meta.url), [folder, name, ...peer], {
      execArgv: [],
      env,
    });
    const exited = once(child, "exit").then(([, signal]) => {
      if (signal !== "SIGKILL") failure ||= `${name} ended by itself.`;
    });
    const kill = () => {
      appendFileSync(logPath, `killed ${name}\n`);
      child.kill("SIGKILL");
      return exited;
    };
    return { ready: Promise.race([once(child, "message"), exited]), kill };
  }

  /** Reads every file without its guard. A torn one does not parse. */
  function look() {
    assert(!failure, failure);
    for (const path of files.map((file) => file.path(folder)).filter(existsSync)) {
      JSON.parse(readFileSync(path, "utf8"));
    }
    const { count, padding } = JSON.parse(readFileSync(counterPath, "utf8"));
    assert.equal(padding.length, count % 5000, "Torn counter.");
    return count;
  }

  const members = Array.from({ length: PROCESSES }, (_, seat) => start(seat));
  try {
    const pauses = fc.sample(fc.noBias(fc.nat(20)), { seed, numRuns: kills });
    for (const [turn, pauseMs] of pauses.entries()) {
      const seat = turn % MORTALS;
      await members[seat]?.ready;
      await sleep(pauseMs);
      await members[seat]?.kill();
      members[seat] = start(seat);
      look();
    }
    // Each kill can leave one increment that was written and never reported.
    while (look() < increments + kills + PROCESSES) await sleep(20);
  } finally {
    await Promise.all(members.map((member) => member.kill()));
  }

  const count = look();
  const { counted, terms, longestWaitMs } = audit(readFileSync(logPath, "utf8"));
  assert(
    [...counted].every((value) => value <= count),
    "Lost update: the counter went back.",
  );
  assert(counted.size >= increments && terms > 1, "The processes did not get their work done.");
  await tidy(agent, folder, counterPath);
  return { kills, increments: counted.size, terms, longestWaitMs };
}

/**
 * Every guard must yield at once, and an hour later one write of each file must sweep all debris.
 * @param {string} agent
 * @param {string} folder
 * @param {string} counterPath
 */
async function tidy(agent, folder, counterPath) {
  // This includes the files in a guard's folder, since a blank one is judged by its own age.
  const left = readdirSync(agent, { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.tmp$|\.(staged|released|stale)\./.test(name),
  );
  const earlier = new Date(Date.now() - 3_660_000);
  for (const name of left) utimesSync(join(agent, name), earlier, earlier);
  for (const guard of [`${counterPath}.transaction`, ...guardedFiles.map((file) => guardOf(file, folder))]) {
    withTelegramFileTransaction(guard, () => {}, { attempts: 1 });
  }
  writeLocks(counterPath, {});
  for (const file of files) await file.write(folder, "last");
  const remaining = left.filter((name) => existsSync(join(agent, name)));
  assert.deepEqual(remaining, [], "Debris of dead processes was left.");
}

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { findBun } from "../pi/bun.mjs";
import { createMachine } from "../pi/machine.mjs";

let bun;

beforeAll(() => {
  bun = findBun();
});

test("Bun's own loader imports the swapped modules, and gets the addon's functions", async () => {
  const machine = await createMachine();
  const host = machine.installHost("hôte swapped");
  machine.run("swap", host);
  const script = `
    for (const [name, member] of [["locks", "createTelegramLockRuntime"], ["threads", "provisionOwnBusTopic"]]) {
      const [shim, original] = [await import("./lib/" + name + ".ts"), await import("./lib/" + name + ".unswapped.ts")];
      console.log(name, typeof shim[member], shim[member] === original[member] ? "original" : "addon");
    }
    const lock = (await import("./lib/locks.ts")).createTelegramLockRuntime();
    console.log(lock.acquire({ cwd: "/work" }).ok, lock.owns());`;
  const env = { ...process.env, PI_TELEGRAM_NATIVE: "require", PI_CODING_AGENT_DIR: join(host, "agent") };
  const output = execFileSync(bun, ["--eval", script], {
    cwd: host,
    env: { ...env, NO_COLOR: "1", FORCE_COLOR: "0" },
    encoding: "utf8",
  });
  expect(output).toBe("locks function addon\nthreads function addon\ntrue true\n");
});

test("a Pi that runs on Bun loads the swapped host and answers", async () => {
  const machine = await createMachine();
  const host = machine.installHost("hôte swapped");
  machine.run("swap", host);
  const pi = machine.start("alpha", host, { runtime: bun });
  await machine.expectAnswer(pi, await machine.connect(pi));
});

// Someone who runs doctor, takes its next steps, and looks at their topics afterwards.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { UNPRIVILEGED } from "../../cli/support/sandbox.mjs";
import { createMachine } from "./machine.mjs";
import { eventually } from "./pi-process.mjs";

export const RECONNECT = "If the Pi that led does not answer afterwards, run /telegram-connect in it";

export function doctorOn(machine, { account, program = fromRoot("dist", "cli.cjs") } = {}) {
  const options = { env: machine.env, cwd: machine.scratch, encoding: "utf8", ...account };
  const problems = (...words) =>
    JSON.parse(spawnSync(process.execPath, [program, "doctor", "--json", ...words], options).stdout).problems;

  return {
    problems,

    /** Waits for doctor to find a problem of this kind, and returns it. */
    find: (kind, ...words) =>
      eventually(() => {
        const found = problems(...words);
        expect(found.map((problem) => problem.kind)).toContain(kind);
        return found.find((problem) => problem.kind === kind);
      }),

    /** Pastes the command that a step holds into a shell, and returns what it printed. */
    paste({ nextStep }) {
      const [, command] = /(?:[Rr]un|or with): (.*?)(?: \(|$)/.exec(nextStep);
      const { stdout, stderr } = spawnSync("sh", ["-c", command], options);
      expect(stdout + stderr).not.toMatch(/Not fixed|Not swapped|Cannot change|not found/);
      return stdout;
    },
  };
}

/** File modes do not bind root, so with `isOrdinary` root's Pi and doctor run as another user. */
export async function createUser({ isSwapped = true, isOrdinary = false, hostFolder = "host" } = {}) {
  const machine = await createMachine();
  const host = machine.installHost(hostFolder);
  if (isSwapped) machine.run("swap", host);
  const account = isOrdinary ? UNPRIVILEGED : {};
  if (account.uid) execFileSync("chown", ["-hR", `${account.uid}:${account.gid}`, machine.scratch]);
  return userOf(machine, { host, account });
}

/** Without `host`, Pi loads the packages that its settings name. */
export function userOf(machine, { host, account, program } = {}) {
  const { api } = machine;
  const doctor = doctorOn(machine, { account, program });
  const topics = new Map();
  const path = (name) => join(machine.agent, "tmp", "telegram", name);
  onTestFinished(({ task }) => {
    const log = path("logs.jsonl");
    if (task.result.state === "fail" && fs.existsSync(log))
      console.error(fs.readFileSync(log, "utf8").slice(-6000));
  });

  async function connect(pi) {
    topics.set(pi, await machine.connect(pi));
    await machine.expectAnswer(pi, topics.get(pi));
    return pi;
  }

  return {
    ...doctor,
    machine,
    host,
    path,
    connect,
    start: (name, mode) => connect(machine.start(name, host, { mode, account })),

    async reconnectIfSilent({ nextStep }, leader) {
      expect(nextStep).toContain(RECONNECT);
      await machine.settle();
      // A follower may have taken over, and then the bot answers in the other topics only.
      if (!api.isPolled || api.pollers.at(-1) !== leader.name) await leader.command("/telegram-connect");
    },

    async expectNothingLost({ remaining = [] } = {}) {
      await eventually(() => expect(api.isPolled).toBe(true));
      await machine.settle();
      expect(api.callsOf("deleteForumTopic")).toEqual([]);
      for (const [pi, topic] of topics) await machine.expectAnswer(pi, topic);
      expect([...api.topics]).toEqual([...topics.values()]);
      expect(doctor.problems().map(({ kind }) => kind)).toEqual(remaining);
    },
  };
}

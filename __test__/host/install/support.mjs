import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { requireCheckout } from "../../../scripts/host/checkout.mjs";
import { eventually, piIn } from "../pi/pi-process.mjs";
import { run } from "./sources.mjs";

/** The script that starts each Pi under test. */
export const PIS = {
  0.84: () => piIn(requireCheckout()),
  "1.x"() {
    const folder = resolve(process.env.PI_1_DIR ?? "");
    if (existsSync(join(folder, "node_modules/@earendil-works/pi-coding-agent"))) return piIn(folder);
    throw new Error("Set PI_1_DIR to a folder whose node_modules has @earendil-works/pi-coding-agent 1.x.");
  },
};

export async function expectNotice(pi, words, since = 0) {
  await eventually(() => expect(pi.notices.slice(since).join("\n"), pi.stderr).toContain(words));
}

/** Types a command, and waits for a notice that comes after it. */
export async function expectAfter(pi, command, words) {
  const since = pi.notices.length;
  await pi.command(command);
  await expectNotice(pi, words, since);
}

/** Runs Pi's package commands, with npm and git sent to `sources` alone. */
export function packageManager(cli, machine, sources) {
  const inherited = Object.entries(machine.env).filter(([name]) => !/^(npm_|PI_OFFLINE$)/i.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    npm_config_registry: sources.url,
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
  return (...args) => run(process.execPath, [cli, ...args], { env, cwd: machine.scratch });
}

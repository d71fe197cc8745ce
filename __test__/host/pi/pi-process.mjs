// One real Pi, driven over its RPC mode.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { vi } from "vitest";
import { requireCheckout } from "../../../scripts/host/checkout.mjs";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 50 });
}

/** The script that starts the Pi in `folder`'s node_modules. */
export function piIn(folder) {
  const root = join(folder, "node_modules/@earendil-works/pi-coding-agent");
  return join(root, JSON.parse(readFileSync(join(root, "package.json"), "utf8")).bin.pi);
}

export class PiProcess {
  events = [];
  stderr = "";
  #parent;
  #exited;
  #lastId = 0;

  /** Without `host`, it loads the packages that its settings name. */
  constructor({ name, host, cwd, env, account, runtime = process.execPath, cli = piIn(requireCheckout()) }) {
    this.name = name;
    const options = ["--mode", "rpc", "--offline", "--provider", name, "--model", "echo"];
    const extensions = [...(host ? ["-e", host] : []), "-e", beside("probe-extension.mjs")];
    this.#parent = spawn(process.execPath, [beside("parent.mjs"), runtime, cli, ...options, ...extensions], {
      cwd,
      env,
      ...account,
      stdio: ["pipe", "pipe", "pipe", "ipc"],
    });
    this.#exited = once(this.#parent, "close");
    // A Pi that has gone is reported by the command that then gets no answer.
    this.#parent.stdin.on("error", () => {});
    this.#parent.stderr.on("data", (chunk) => (this.stderr += chunk));
    createInterface(this.#parent.stdout).on("line", (line) => this.events.push(JSON.parse(line)));
  }

  get notices() {
    return this.events.filter((event) => event.method === "notify").map((event) => event.message);
  }

  async command(message) {
    const id = String(++this.#lastId);
    this.#parent.stdin.write(`${JSON.stringify({ id, type: "prompt", message })}\n`);
    const response = () => this.events.find((event) => event.type === "response" && event.id === id);
    await eventually(() => {
      if (!response() && this.#parent.exitCode === null) throw new Error(`${this.name} ignored ${message}`);
    });
    if (!response()?.success)
      throw new Error(`${this.name} failed ${message}: ${response()?.error ?? this.stderr}`);
  }

  /** Its PID, and the path of the addon's binary if it has loaded one. */
  async probe() {
    await this.command("/probe");
    return JSON.parse(this.notices.findLast((notice) => notice.startsWith("probe ")).slice("probe ".length));
  }

  async quit() {
    this.#parent.stdin.end();
    await this.#exited;
  }

  async kill() {
    if (this.#parent.connected) this.#parent.send("SIGKILL", () => {});
    await this.#exited;
  }
}

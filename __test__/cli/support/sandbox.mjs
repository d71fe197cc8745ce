// A home folder for one test, with spaces and accents in its path, and the command line run inside it.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { removeFolder } from "../../support/scratch.mjs";
import { hostFiles, writeTree } from "./host.mjs";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const DIST = beside("../../../dist");

export const NPM_INSTALL = "npm/node_modules/@llblab/pi-telegram";

/** Every name, mode and byte under a folder, but for the records that commands keep in the agent folder. */
export function snapshot(root) {
  const describe = (path) => {
    const stats = fs.lstatSync(path);
    return `${stats.mode} ${stats.isFile() ? createHash("sha1").update(fs.readFileSync(path)).digest("hex") : ""}`;
  };
  return Object.fromEntries(
    fs
      .readdirSync(root, { recursive: true })
      .filter((name) => !/agent.pi-telegram-native\b/.test(name))
      .map((name) => [name, describe(join(root, name))]),
  );
}

export function binaryIn(folder) {
  return join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith(".node")),
  );
}

/** Root may write anywhere, so what is to be refused a write has to run as someone else. */
export const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
export const canBeRefusedWrites =
  process.platform !== "win32" &&
  spawnSync(process.execPath, ["-v"], { ...UNPRIVILEGED, cwd: "/" }).status === 0;

export function createSandbox() {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "José's home ")));
  onTestFinished(() => removeFolder(home));
  fs.chmodSync(home, 0o755);
  const agent = join(home, ".pi", "agent");
  fs.mkdirSync(agent, { recursive: true });
  let cli = join(DIST, "cli.cjs");

  const optionsOf = ({ env, ...rest } = {}) => ({
    cwd: home,
    encoding: "utf8",
    env: { ...process.env, HOME: home, USERPROFILE: home, PI_CODING_AGENT_DIR: agent, ...env },
    ...rest,
  });
  const argumentsOf = (args, options) => [
    ...(options?.env?.INTERRUPT ? ["--require", beside("interrupt.cjs")] : []),
    cli,
    ...args,
  ];
  const node = (args, options) => spawnSync(process.execPath, args, optionsOf(options));
  const run = (args, options) => node(argumentsOf(args, options), options);
  const install = (version = "0.51.0", root = join(agent, NPM_INSTALL), edit = undefined) =>
    writeTree(root, hostFiles(version, edit));

  /** From now on runs a copy of the package, which a test may damage. Returns the copy's dist folder. */
  function usePackageCopy() {
    const copy = join(home, "package", "dist");
    fs.cpSync(DIST, copy, { recursive: true, force: false });
    cli = join(copy, "cli.cjs");
    return copy;
  }

  return {
    home,
    agent,
    node,
    run,
    status: (options) => JSON.parse(run(["status", "--json"], options).stdout),
    install,
    usePackageCopy,

    /** A 0.36.10 whose locks and threads are replaced whole: a copy of the package takes them for the release's. */
    installReleased(root) {
      const host = install("0.36.10", root);
      usePackageCopy();
      const digestOf = (kind) =>
        createHash("sha256")
          .update(fs.readFileSync(join(host, "lib", `${kind}.ts`), "utf8").replaceAll("\r\n", "\n"))
          .digest("hex");
      const program = fs.readFileSync(cli, "utf8");
      fs.writeFileSync(
        cli,
        program.replace(/(locks|threads): "[0-9a-f]{64}"/g, (_, kind) => `${kind}: "${digestOf(kind)}"`),
      );
      return host;
    },

    /** Expects `swap` to fail with `message`, and to change nothing. */
    expectRefusal(message, options) {
      const before = snapshot(home);
      expect(run(["swap"], options)).toMatchObject({
        status: 1,
        stdout: "",
        stderr: expect.stringMatching(message),
      });
      expect(snapshot(home)).toEqual(before);
    },

    /** Runs a script in a host's folder. Its `load` evaluates a module anew each time, as Pi's loader does. */
    evaluate(root, script, mode = "require") {
      const jiti = JSON.stringify(createRequire(import.meta.url).resolve("jiti"));
      const load = `const load = require(${jiti}).createJiti(process.cwd() + "/", { moduleCache: false });`;
      return node(["-e", load + script], { cwd: root, env: { PI_TELEGRAM_NATIVE: mode } });
    },

    /** Like `run`, but returns the running process, whose `output` grows. */
    start(args, options) {
      const child = spawn(process.execPath, argumentsOf(args, options), optionsOf(options));
      child.output = "";
      child.closed = once(child, "close");
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (chunk) => (child.output += chunk));
      }
      onTestFinished(() => child.kill("SIGKILL"));
      return child;
    },

    /** Loads the swappable modules as Pi does. `answers` says who serves each: "addon" or "original". */
    load(root, mode = "require") {
      const files = [
        "lib/locks.ts",
        fs.existsSync(join(root, "dist")) ? "dist/lib/locks.js" : "lib/threads.ts",
      ];
      const args = [beside("load-host.mjs"), ...files.map((file) => join(root, file))];
      const result = node(args, { env: { PI_TELEGRAM_NATIVE: mode } });
      return { ...result, answers: result.stdout.trim() };
    },
  };
}

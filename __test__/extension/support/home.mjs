// A user's home with a small pi-telegram in it, and fake Pi processes that load the real extension.
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { writeTree } from "../../cli/support/host.mjs";
import { createSandbox, NPM_INSTALL } from "../../cli/support/sandbox.mjs";
import { HOST_ENTRIES } from "./host-entry.mjs";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
export const eventually = (check) => vi.waitFor(check, { timeout: 50_000, interval: 25 });
export const isSwapped = (root) => existsSync(join(root, "pi-telegram-native", "swap.json"));

class FakePi {
  notices = [];
  offers = [];
  faults = [];
  stderr = "";
  #read = 0;

  constructor(settings, options) {
    const stdio = ["ignore", "inherit", "pipe", "ipc"];
    this.process = fork(beside("fake-pi.mjs"), [JSON.stringify(settings)], {
      ...options,
      stdio,
      execArgv: [],
    });
    this.process.stderr.on("data", (chunk) => (this.stderr += chunk));
    this.process.on("message", ({ notice, offers, fault, isDone }) => {
      if (notice) this.notices.push(notice);
      if (offers) this.offers = offers;
      if (fault) this.faults.push(fault);
      if (isDone) this.process.emit("done");
    });
    this.exited = once(this.process, "close");
    onTestFinished(() => {
      this.process.kill("SIGKILL");
      expect(this.faults).toEqual([]);
    });
  }

  async do(...action) {
    this.process.send(action);
    const ended = this.exited.then(() => `Pi ended: ${this.stderr}`);
    expect(await Promise.race([once(this.process, "done"), ended])).toEqual([]);
    return this;
  }

  /** The next notice that the test has not read. */
  async next() {
    await eventually(() => expect(this.notices.length, this.stderr).toBeGreaterThan(this.#read));
    return this.notices[this.#read++];
  }

  /** Types a command, and returns the last thing that it showed. */
  async type(line, choose) {
    await this.do("type", line, choose);
    this.#read = this.notices.length;
    return this.notices.at(-1);
  }

  async who() {
    await this.do("type", "/telegram-who");
    const index = this.notices.findIndex(({ text }) => text.startsWith("who: "));
    return this.notices.splice(index, 1)[0].text.slice("who: ".length);
  }

  /** Waits well past the moment at which the extension looks, and returns what is unread. */
  async unread() {
    await sleep(1500);
    await this.who();
    return this.notices.slice(this.#read);
  }
}

export function createHome() {
  const box = createSandbox();
  const managed = join(box.agent, NPM_INSTALL);
  let extension = beside("../../../pi-telegram-native.mjs");

  return {
    ...box,

    /** Installs the host, or updates it as npm does: by replacing its folder. */
    installHost({ version = "0.51.0", root = managed, edit } = {}) {
      rmSync(root, { recursive: true, force: true });
      return writeTree(box.install(version, root, edit), HOST_ENTRIES);
    },

    /** From now on Pi loads a copy of the package, which a test may damage. Returns the copy's dist folder. */
    usePackageCopy() {
      const dist = box.usePackageCopy();
      cpSync(extension, (extension = join(dist, "..", "pi-telegram-native.mjs")));
      return dist;
    },

    startPi({ host = managed, entry = "index.ts", isFirst, mode = "", cwd = box.home, ...settings } = {}) {
      const theirs = host ? [join(host, entry)] : [];
      const extensions = isFirst ? [extension, ...theirs] : [...theirs, extension];
      const homes = { HOME: box.home, USERPROFILE: box.home, PI_CODING_AGENT_DIR: box.agent };
      const env = { ...process.env, ...homes, PI_TELEGRAM_NATIVE: mode };
      return new FakePi({ extensions, hasUI: true, isTrusted: false, ...settings }, { cwd, env }).do("start");
    },
  };
}

/** Matches a notice. */
export const notice = (level, pattern) => ({ level, text: expect.stringMatching(pattern) });
export const ASKS_FOR_RELOAD = notice("warning", /will be active after \/reload/);
export const IS_ACTIVE = notice("info", /is active in pi-telegram/);

/** Where one scene runs on one locks module, and the transcript of what the module did there. */
import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GENERATIONS, type TelegramHostGeneration } from "../locks/generations.js";
import { describe } from "./describe.js";
import { createDice, type Dice } from "./dice.js";
import { changesBetween, listFiles, type Listing } from "./files.js";

/** The calls are what finds out a module's types, so they cannot be known here. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Untyped = any;

export interface Side {
  locks: Untyped;
  isAddon: boolean;
}

export interface Script {
  generation: TelegramHostGeneration;
  /**
   * Also notes how often the module asks its callbacks for facts, such as the time, and makes the hooks of
   * pi-telegram's own tests fail. A release may change those and harm nobody, so a swap leaves them out.
   */
  isThorough: boolean;
}

/** The aspect `unknown` is something that only an original can do, such as to read an option that no call gives. */
export type Aspect = "answer" | "files" | "guard" | "callback" | "methods" | "unknown";
export type Observation = [call: string, aspect: Aspect, text: string];

/** No system gives out this PID. */
export const DEAD_PID = 2 ** 31 - 1;

export function isSince(generation: TelegramHostGeneration, first: TelegramHostGeneration): boolean {
  const order = Object.keys(GENERATIONS);
  return order.indexOf(generation) >= order.indexOf(first);
}

export class Stage {
  readonly transcript: Observation[] = [];
  readonly locks: Untyped;
  readonly isThorough: boolean;
  readonly dice: Dice;
  /** It has the layout of an agent folder, where the addon behaves as it does for users. */
  readonly folder: string;
  readonly #generation: TelegramHostGeneration;
  readonly #isAddon: boolean;
  /** As they were when the running call began, or the last one ended. Planting between calls forgets them. */
  #files: Listing | undefined;
  #call = "";

  constructor(side: Side, script: Script, seed: string, folder: string) {
    this.locks = side.locks;
    this.isThorough = script.isThorough;
    this.dice = createDice(seed);
    this.folder = folder;
    this.#generation = script.generation;
    this.#isAddon = side.isAddon;
  }

  /** Whether the calls are for this generation or a later one. */
  isSince(first: TelegramHostGeneration): boolean {
    return isSince(this.#generation, first);
  }

  path(name: string): string {
    return join(this.folder, "tmp", "pi-telegram", name);
  }

  note(aspect: Aspect, text: string): void {
    const comparable = text
      .replaceAll(JSON.stringify(this.folder).slice(1, -1), "<agent>")
      .replaceAll(this.folder, "<agent>")
      .replace(/[0-9a-f]{8}-[0-9a-f-]{27}/gu, "<uuid>")
      .replace(/\b1\d{12}\b/gu, "<now>")
      // The addon makes its guard ready in a folder of its own.
      .replace(/"[^"]*(?:\.staged\.|pi-telegram-native[/\\]+guards)[^"]*"/gu, "<staged guard>")
      .replace(new RegExp(`(pid"?:? ?|\\.)${process.pid}\\b`, "gu"), "$1<pid>")
      .replace(new RegExp(`(pid"?:? ?|\\.)${process.ppid}\\b`, "gu"), "$1<parent>");
    // Releases of one generation differ in whether they ask the same thing twice in a row.
    if (aspect === "callback" && this.transcript.at(-1)?.[2] === comparable) return;
    this.transcript.push([this.#call, aspect, comparable]);
  }

  /** Makes a call, and notes its answer or error and what it wrote. Gives nothing if it threw. */
  call(name: string, action: () => Untyped): Untyped {
    const outer = this.#call;
    this.#files ??= this.#list();
    this.#call = name;
    try {
      const answer = action();
      this.note("answer", describe(answer));
      return answer;
    } catch (thrown) {
      this.note("answer", `throws ${describe(thrown)}`);
      return undefined;
    } finally {
      if (!outer) this.#files = this.#noteChanges("files", "nothing");
      this.#call = outer;
    }
  }

  /** Inside a callback, notes the guard that the running call holds: its path and its owner file. */
  noteGuard(): void {
    this.#noteChanges("guard", "no guard");
  }

  noteMethods(call: string, object: object): void {
    this.transcript.push([call, "methods", Object.keys(object).toSorted().join(" ")]);
  }

  /** A callback that has effects, whose calls are noted. */
  callback(name: string, run: (...input: Untyped[]) => unknown): (...input: Untyped[]) => unknown {
    return (...input) => {
      this.note("callback", `${name}(${input.map(describe).join(", ")})`);
      return run(...input);
    };
  }

  /** A callback that only gives a fact. */
  query(name: string, run: (...input: Untyped[]) => unknown): (...input: Untyped[]) => unknown {
    return this.isThorough ? this.callback(name, run) : run;
  }

  /** An object that notes each unlisted member that is looked for. One listed as `undefined` is known, and absent. */
  options(members: object): Untyped {
    const watch = (name: string | symbol) => {
      if (typeof name === "string" && !(name in members)) {
        this.noteUnknown(`reads the option "${name}", which the addon does not know`);
      }
    };
    const given = Object.entries(members).filter(([, member]) => member !== undefined);
    return new Proxy(Object.fromEntries(given), {
      get: (target, name) => (watch(name), Reflect.get(target, name)),
      has: (target, name) => (watch(name), Reflect.has(target, name)),
    });
  }

  /** An argument past the last known one, which notes any use of it. */
  surplus(): unknown {
    const use = () => this.noteUnknown("uses one more argument than the addon knows");
    return new Proxy(() => {}, { get: use, apply: use });
  }

  /** Writes a private file as another process would, or with no text removes what is there. */
  plant(path: string, text: string | undefined, mode = 0o600): void {
    if (!this.#call) this.#files = undefined;
    rmSync(path, { recursive: true, force: true });
    if (text === undefined) return;
    this.plantFolder(dirname(path));
    writeFileSync(path, text);
    chmodSync(path, mode);
  }

  plantFolder(path: string): void {
    if (!this.#call) this.#files = undefined;
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }

  /** A stand-in for the rename, which fails with each of `codes` in turn and then works. */
  failingRename(name: string, codes: (string | undefined)[]) {
    return this.query(name, (from, to) => {
      const code = codes.shift();
      if (code) throw Object.assign(new Error(code), { code });
      renameSync(from, to);
    });
  }

  /** The addon serves every generation, so it also looks for the options of later ones. */
  noteUnknown(deed: string): undefined {
    if (!this.#isAddon) this.note("unknown", deed);
  }

  #noteChanges(aspect: Aspect, otherwise: string): Listing {
    const files = this.#list();
    this.note(aspect, changesBetween(this.#files!, files).join("; ") || otherwise);
    return files;
  }

  #list(): Listing {
    return listFiles(this.folder, this.#isAddon);
  }
}

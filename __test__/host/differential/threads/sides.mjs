/** Plays one scenario on pi-telegram's `lib/threads.ts` and on the addon, and compares the transcripts. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { bindTelegramThreads } from "pi-telegram-native/threads";
import { expect } from "vitest";
import { scratchFolder } from "../../../support/scratch.mjs";
import { checkScenarios, filesIn, fromHost, playEach } from "../harness.mjs";

export const original = fromHost("threads");
export const { TelegramApiCommitUnknownError } = fromHost("telegram-api");
export const native = bindTelegramThreads({
  paths: fromHost("paths"),
  reconciler: fromHost("thread-reconciler"),
  leaderSessionHandoff: original,
  TelegramApiCommitUnknownError,
});

/** Shows keys that hold `undefined`, prototypes and lone surrogates. The order of keys is free. */
const spell = (value) =>
  inspect(value, {
    depth: null,
    sorted: true,
    breakLength: Infinity,
    compact: true,
    maxArrayLength: null,
    maxStringLength: null,
  });

const withoutStack = (thrown) =>
  thrown instanceof Error
    ? [thrown.constructor.name, thrown.message, { ...thrown, cause: withoutStack(thrown.cause) }]
    : thrown;

/** What a file says, but for when it was written. Anything else stays as it is. */
function contentOf(text) {
  try {
    const content = JSON.parse(text);
    delete content.writtenAtMs;
    return content;
  } catch {
    return text;
  }
}

/** pi-telegram writes again when only the order of a record's keys differs. Such a write asks no fence. */
export const unlessNeedless = (getPath, commitPersist) => (commit) => {
  const [path, read] = [getPath(), (file) => spell(contentOf(fs.readFileSync(file, "utf8")))];
  const staged = fs.readdirSync(dirname(path)).find((name) => name.endsWith(".tmp"));
  const isNeedless = fs.existsSync(path) && read(path) === read(join(dirname(path), staged));
  return isNeedless ? (commit(), true) : commitPersist(commit);
};

class Transcript {
  lines = [];

  constructor(folder) {
    this.folder = folder;
  }

  note(what, ...values) {
    this.lines.push(`${what} ${spell(values)}`);
  }

  /** Notes how `action` ends, and whether that takes a promise. Returns false if it fails. */
  async outcome(what, action) {
    let manner = "at once";
    try {
      const result = action();
      if (result instanceof Promise) manner = "later";
      this.note(`${what} returns ${manner}`, await result);
      return true;
    } catch (thrown) {
      this.note(`${what} throws ${manner}`, withoutStack(thrown));
      return false;
    }
  }

  /** Notes each name, mode and content in the folder. */
  files(isLeftOut = () => false) {
    for (const [name, ...file] of filesIn(this.folder))
      if (!isLeftOut(name)) this.note("file", name, ...file.map(contentOf));
  }
}

/** The lines that `play(threads, transcript)` notes on each side. */
export async function transcribe(folder, play) {
  const [theirs, ours] = await playEach([original, native], folder, async (threads) => {
    const transcript = new Transcript(folder);
    await play(threads, transcript);
    return transcript.lines;
  });
  return { theirs, ours };
}

export function expectSameLines({ theirs, ours }) {
  const at = [...theirs, undefined].findIndex((line, index) => line !== ours[index]);
  if (at >= 0) expect.fail(`After ${theirs[at - 1]}\nTypeScript: ${theirs[at]}\naddon:      ${ours[at]}`);
}

/** Every pattern of `covers` must turn up, or the scenarios have stopped reaching that behaviour. */
export async function expectAlike(scenarios, { runs, covers }, play) {
  const folder = scratchFolder();
  const missing = new Set(covers);
  const check = async (scenario) => {
    const sides = await transcribe(folder, (threads, transcript) => play(threads, transcript, scenario));
    expectSameLines(sides);
    for (const pattern of missing) if (sides.ours.some((line) => pattern.test(line))) missing.delete(pattern);
  };
  await checkScenarios(scenarios, { seed: 3610, runs }, check);
  expect([...missing]).toEqual([]);
}

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { findDifference, scenesOf } from "../../../js/conformance/index.ts";
import { GENERATIONS } from "../../../js/locks/generations.ts";
import { playRecordedScenes, readAnswers, writeAnswers } from "../../support/answers.mjs";
import { scratchFolder } from "../../support/scratch.mjs";
import { load, swappedCopyOf, TREES } from "./tree.mjs";

const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1000);
const SEEDS = 200 * Number(process.env.DIFFERENTIAL_SCALE ?? 1);

describe.for(TREES)("pi-telegram $version", (tree) => {
  const { version, generation, modules } = tree;
  // Pi loads the compiled copy where there is one.
  const loadedByPi = modules.at(-1);

  // The tests share one swap, since judging takes seconds.
  let folder, copy;
  function swappedRoot() {
    folder ??= fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ptn-")));
    return (copy ??= swappedCopyOf(tree, folder)).root;
  }
  afterAll(() => folder && fs.rmSync(folder, { recursive: true }));

  test("is swapped as its generation, and then agrees with the original", () => {
    const root = swappedRoot();
    expect(load(join(root, "pi-telegram-native", "swap.json")).generation).toBe(generation);

    for (const file of modules) {
      const swapped = load(join(root, file));
      const kept = ["relocated", "unswapped"].map((kind) =>
        join(root, file.replace("locks", `locks.${kind}`)),
      );
      const original = load(kept.find((path) => fs.existsSync(path)));
      expect(Object.keys(swapped)).toEqual(Object.keys(original));
      const { replaces, exports } = GENERATIONS[generation];
      const functions = Object.keys(original).filter((name) => typeof original[name] === "function");
      expect(Object.keys(original).filter((name) => swapped[name] !== original[name])).toEqual(
        replaces === "modules" ? functions : exports.toSorted(),
      );
    }
    const script = { generation, isThorough: true };
    const [original, swapped] = [tree.path, root].map((path) => load(join(path, loadedByPi)));
    const scenes = scenesOf(script, SEEDS, FIRST_SEED);
    expect(
      findDifference({ [loadedByPi]: original }, swapped, script, scratchFolder(), scenes),
    ).toBeUndefined();
  });

  test("gives the answers that are recorded for its generation", () => {
    const transcripts = playRecordedScenes(
      { locks: load(join(tree.path, loadedByPi)), isAddon: false },
      generation,
    );
    if (process.env.RECORD_ANSWERS) writeAnswers(generation, { release: version, transcripts });
    expect(transcripts).toEqual(readAnswers(generation).transcripts);
  });

  test.runIf(generation >= "0.52")("throws the host's own error classes when swapped", () => {
    const locks = load(join(swappedRoot(), loadedByPi));
    expect(() => locks.readTelegramRuntimeState("relative")).toThrow(locks.TelegramRuntimeStateError);
    if (GENERATIONS[generation].guards === "lenient") return;
    expect(() => locks.withTelegramFileTransaction(scratchFolder(), () => {})).toThrow(
      locks.TelegramFileTransactionGuardError,
    );
  });

  const hasKernelLease = generation === "0.59.3" && process.arch === "x64";
  test.runIf(hasKernelLease).for(modules)(
    "%s looks for its own binary where it did before the swap",
    (file) => {
      const root = swappedRoot();
      fs.rmSync(join(root, "native"), { recursive: true, force: true });
      const locks = load(join(root, file));
      expect(() => locks.loadTelegramFileTransactionKernelBackend()).toThrow(
        expect.objectContaining({
          cause: expect.objectContaining({ path: join(root, "native", "catalog.json") }),
        }),
      );
    },
  );

  test.runIf(hasKernelLease)("leaves the locking to the original after a cutover", () => {
    const root = swappedRoot();
    const agent = scratchFolder();
    const access = load(join(root, loadedByPi)).createTelegramRuntimeStateAccess(agent);
    const operation = vi.fn();
    fs.mkdirSync(join(agent, "telegram-kernel-cutover"), { mode: 0o700 });
    expect(() => access.transact(join(agent, "tmp", "pi-telegram", "state.json"), operation)).toThrow(
      "Telegram runtime cutover anchor is unavailable or invalid.",
    );
    expect(operation).not.toHaveBeenCalled();
  });
});

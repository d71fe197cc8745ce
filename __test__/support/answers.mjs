/** What each generation of pi-telegram answered to the calls of js/conformance. docs/hosts.md says how to renew it. */
import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import { scenesOf, transcriptOf } from "../../js/conformance/index.ts";
import { scratchFolder } from "./scratch.mjs";

const fileOf = (generation) => new URL(`../fixtures/answers/${generation}.json.br`, import.meta.url);

/** `{ release, transcripts }`, with a transcript for each scene's name. */
export const readAnswers = (generation) => JSON.parse(brotliDecompressSync(readFileSync(fileOf(generation))));

export function writeAnswers(generation, answers) {
  writeFileSync(fileOf(generation), brotliCompressSync(JSON.stringify(answers)));
}

/** The transcripts of the recorded scenes on one side. */
export function playRecordedScenes(side, generation) {
  const [script, folder] = [{ generation, isThorough: true }, scratchFolder()];
  // The modes of the folders that pi-telegram makes depend on it.
  const umask = process.umask(0o022);
  try {
    return Object.fromEntries(
      scenesOf(script).map((scene) => [scene.name, transcriptOf(side, script, scene, folder)]),
    );
  } finally {
    process.umask(umask);
  }
}

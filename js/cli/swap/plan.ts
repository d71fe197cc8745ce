/** Decides what a swap would write, or why it is refused. Changes nothing. */
import { existsSync, lstatSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { version as addonVersion } from "../../../package.json";
import { messageOf } from "../../errors.js";
import type { TelegramHostGeneration } from "../../locks/generations.js";
import { readManifest } from "../installs/condition.js";
import { readIfPresent, sha256 } from "../installs/files.js";
import type { Install } from "../installs/install.js";
import {
  ADDON_FOLDER,
  ALL_MODULES,
  type HostModule,
  type Manifest,
  originalOf,
  relocatedOf,
} from "../installs/layout.js";
import { askJudge } from "./judge/ask.js";
import type { Payload } from "./payload.js";
import { portsOf } from "./ports.js";
import { candidatesFor, isAsReleased, isReplacedWhole } from "./releases.js";
import { renderShim } from "./shim.js";
import { readSource, type Source } from "./source.js";
import { undoableTracesIn } from "./undo.js";

interface OriginalModule extends HostModule {
  original: Buffer;
  stats: Stats;
  source: Source;
}

export interface Replacement extends OriginalModule {
  shim: string;
  /** If present, it goes to `relocatedOf(file)` before the shim is put in place. */
  relocated?: string;
}

export interface SwapPlan {
  install: Install;
  replacements: Replacement[];
  addonFiles: Payload["files"];
  manifest: Manifest;
  isAlreadyDone: boolean;
  /** What the user should know about this swap, in whole sentences. */
  notes: string[];
}

/** The host cannot be swapped. Unlike other errors, this stays so until the host or the addon changes. */
export class Refusal extends Error {}

async function readOriginal(root: string, module: HostModule, isShimmed: boolean): Promise<OriginalModule> {
  const path = join(root, isShimmed ? originalOf(module.file) : module.file);
  const stats = lstatSync(path);
  if (!stats.isFile()) throw new Refusal(`${module.file} is not a regular file.`);
  const original = readFileSync(path);
  try {
    return { ...module, original, stats, source: await readSource(module.file, original.toString()) };
  } catch (error) {
    throw new Refusal(`${module.file} cannot be read as a module: ${messageOf(error)}`);
  }
}

async function judge({ root, version }: Install, modules: OriginalModule[]): Promise<TelegramHostGeneration> {
  const locks = modules.filter(({ kind }) => kind === "locks");
  if (locks.length === 0) throw new Refusal("It has no locks module, in lib/ or in dist/lib/.");
  const verdict = await askJudge({
    root,
    modules: locks.map((it) => ({
      file: it.file,
      text: it.original.toString(),
      ports: portsOf(it, it.source),
    })),
    generations: candidatesFor(version, locks.every(isAsReleased)),
  });
  if ("generation" in verdict) return verdict.generation;
  throw new Refusal(`The addon does not behave as this pi-telegram does. ${verdict.difference}.`);
}

/** Whether each file that the plan would write is there, with those bytes. */
function isInPlace(root: string, replacements: Replacement[], payload: Payload): boolean {
  const holds = (file: string, content: Buffer | string) =>
    readIfPresent(join(root, file))?.equals(Buffer.from(content)) === true;
  return (
    [...payload.files].every(([name, bytes]) => holds(join(ADDON_FOLDER, name), bytes)) &&
    replacements.every(
      ({ file, shim, relocated }) => holds(file, shim) && (!relocated || holds(relocatedOf(file), relocated)),
    )
  );
}

function noteOn({ kind, file }: HostModule): string {
  const kept = kind === "locks" ? "its polling runtime" : "the thread store";
  return `${file} is not as it was released, so ${kept} stays pi-telegram's own.`;
}

export async function planSwap(install: Install, payload: Payload): Promise<SwapPlan> {
  const { root, version } = install;
  const { shims, hasAddon } = undoableTracesIn(root);
  if (!hasAddon && existsSync(join(root, ADDON_FOLDER))) {
    throw new Error(`${join(root, ADDON_FOLDER)} was not made by a swap. Move it out of the way.`);
  }
  const isWhole = isReplacedWhole(version);
  const present = ALL_MODULES.filter(
    ({ kind, file }) => (isWhole || kind === "locks") && existsSync(join(root, file)),
  );
  const found = await Promise.all(present.map((it) => readOriginal(root, it, shims.includes(it.file))));
  const modules = found.filter((it) => it.kind === "locks" || isAsReleased(it));

  const judged = {
    addonVersion,
    hostVersion: version,
    sha256: Object.fromEntries([...payload.files].map(([name, bytes]) => [name, sha256(bytes)])),
    originals: Object.fromEntries(modules.map(({ file, original }) => [file, sha256(original)])),
  };
  // The verdict of an earlier swap holds for the same modules and the same build of the addon.
  const { generation: earlierVerdict, ...earlier } = readManifest(root);
  const knownGeneration = isDeepStrictEqual(earlier, judged) ? earlierVerdict : undefined;
  const generation = knownGeneration ?? (await judge(install, modules));

  const replacements = modules.map((it) => ({
    ...it,
    shim: renderShim(it, it.source, generation),
    relocated: it.source.relocated,
  }));
  return {
    install,
    replacements,
    addonFiles: payload.files,
    manifest: { ...judged, generation },
    isAlreadyDone: knownGeneration !== undefined && isInPlace(root, replacements, payload),
    notes: isWhole ? found.filter((it) => !isAsReleased(it)).map(noteOn) : [],
  };
}

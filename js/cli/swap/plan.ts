/** Decides what a swap would write, or why it is refused. Changes nothing. */
import { existsSync, lstatSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { version as addonVersion } from "../../../package.json";
import { messageOf } from "../../errors.js";
import { isSwapWhole, readManifest } from "../installs/condition.js";
import { readIfPresent, sha256 } from "../installs/files.js";
import type { Install } from "../installs/install.js";
import {
  ADDON_FOLDER,
  type HostModule,
  type Manifest,
  modulesOf,
  originalOf,
  SUPPORTED_VERSIONS,
} from "../installs/layout.js";
import { listValueExports, type ValueExport } from "./exports.js";
import type { Payload } from "./payload.js";
import { portFilesOf, renderShim } from "./shim.js";
import { undoableTracesIn } from "./undo.js";

export interface Replacement extends HostModule {
  original: Buffer;
  stats: Stats;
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

function unsupported(reason: string): Error {
  return new Refusal(`${reason}. Supported: pi-telegram ${SUPPORTED_VERSIONS}, as released.`);
}

/** Locks is replaced whole, so we must have all that it has. Threads in part, so it must have all of ours. */
function coveredExports({ kind }: HostModule, source: string, ours: string[]): ValueExport[] {
  const theirs = listValueExports(source);
  const names = theirs.map(({ name }) => name);
  if (names.length === 0) throw new Error("exports nothing");
  const unknown = kind === "locks" ? names.filter((name) => !ours.includes(name)) : [];
  if (unknown.length > 0) throw new Error(`exports ${unknown.join(", ")}, which the addon does not have`);
  const missing = kind === "threads" ? ours.filter((name) => !names.includes(name)) : [];
  if (missing.length > 0) throw new Error(`does not export ${missing.join(", ")}`);
  return theirs.filter(({ name }) => ours.includes(name));
}

function planReplacement(
  root: string,
  module: HostModule,
  isShimmed: boolean,
  payload: Payload,
): Replacement {
  for (const file of [module.file, ...portFilesOf(module).map(([, port]) => port)]) {
    if (!existsSync(join(root, file))) throw unsupported(`${file} is missing`);
  }
  const path = join(root, isShimmed ? originalOf(module.file) : module.file);
  const stats = lstatSync(path);
  if (!stats.isFile()) throw unsupported(`${module.file} is not a regular file`);
  const original = readFileSync(path);
  try {
    const replaced = coveredExports(module, original.toString(), payload.exports[module.kind]);
    return { ...module, original, stats, shim: renderShim(module, replaced) };
  } catch (error) {
    throw unsupported(`${module.file} ${messageOf(error)}`);
  }
}

export async function planSwap(install: Install, payload: Payload): Promise<SwapPlan> {
  const { root, version } = install;
  const modules = modulesOf(version);
  if (!modules) throw unsupported(`This is pi-telegram ${version}`);
  const { shims, hasAddon } = undoableTracesIn(root);
  if (!hasAddon && existsSync(join(root, ADDON_FOLDER))) {
    throw new Error(`${join(root, ADDON_FOLDER)} was not made by a swap. Move it out of the way.`);
  }
  const replacements = modules.map((module) =>
    planReplacement(root, module, shims.includes(module.file), payload),
  );
  const manifest: Manifest = {
    addonVersion,
    hostVersion: version,
    sha256: Object.fromEntries([...payload.files].map(([name, bytes]) => [name, sha256(bytes)])),
    originals: Object.fromEntries(replacements.map(({ file, original }) => [file, sha256(original)])),
  };
  const isAlreadyDone =
    isSwapWhole(install) &&
    isDeepStrictEqual(readManifest(root), manifest) &&
    replacements.every(({ file, shim }) => readIfPresent(join(root, file))?.toString() === shim);
  return { install, replacements, addonFiles: payload.files, manifest, isAlreadyDone, notes: [] };
}

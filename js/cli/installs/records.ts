/**
 * What is remembered of each install. An update replaces the host's whole folder, and every trace of a swap
 * with it, so the records are in the agent folder.
 */
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Context, existingAgentFolders } from "./context.js";
import { namesIn, readFields, readIfPresent, sha256, unlessUnreadable } from "./files.js";
import type { Install } from "./install.js";
import { keepOwner } from "./ownership.js";

export interface Attempt {
  result: "swapped" | "refused" | "failed";
  reason?: string;
  /** What `stampOf` gave when the attempt ended. */
  stamp: string;
}

export interface InstallRecord {
  /** The last of the two commands that went through. */
  wish?: "swap" | "restore";
  /** The last attempt to swap. */
  last?: Attempt;
  /** The build that was last put in, which a running Pi may still hold. */
  build?: string;
}

interface Stored {
  file: string;
  place: string;
  record: InstallRecord;
}

/** Our private folder in an agent folder. */
export const OWN_FOLDER = "pi-telegram-native";
const RECORDS = join(OWN_FOLDER, "installs");
/** Version 0.1.0 kept a file here for each swapped install, with only its real path in it. */
const RECEIPTS = "pi-telegram-native-swaps";

/**
 * The path of an install that outlasts updates. pnpm and Bun give each version a folder of its own, leave
 * the old one behind, and point a link at the live one.
 */
function placeOf(root: string): string {
  const link = root.replace(/(?<=node_modules[\\/])\.(pnpm|bun)[\\/][^\\/]+[\\/]node_modules[\\/]/, "");
  return existsSync(link) ? link : root;
}

function storedIn(agent: string): Stored[] {
  const records = namesIn(join(agent, RECORDS)).flatMap((name) => {
    const file = join(agent, RECORDS, name);
    const { place, ...record } = name.endsWith(".json") ? readFields(file) : {};
    return typeof place === "string" ? [{ file, place, record }] : [];
  });
  const receipts = namesIn(join(agent, RECEIPTS)).flatMap((name): Stored[] => {
    const file = join(agent, RECEIPTS, name);
    const root = unlessUnreadable(() => readIfPresent(file)?.toString());
    return root && sha256(root) === name ? [{ file, place: placeOf(root), record: { wish: "swap" } }] : [];
  });
  return [...records, ...receipts];
}

/** Pi and OMP may each have a record of one install, and the newest counts. */
function recordsByPlace(context: Context): Map<string, InstallRecord> {
  const writtenAt = ({ file }: Stored) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const oldestFirst = context.agentFolders.flatMap(storedIn).toSorted((a, b) => writtenAt(a) - writtenAt(b));
  return new Map(oldestFirst.map(({ place, record }) => [place, record]));
}

export function recordOf(context: Context, { root }: Install): InstallRecord {
  return recordsByPlace(context).get(placeOf(root)) ?? {};
}

/** Where installs were swapped and not restored, whether or not they still exist. */
export function placesSwapped(context: Context): string[] {
  return [...recordsByPlace(context)].flatMap(([place, { wish }]) => (wish === "swap" ? [place] : []));
}

function remove({ file }: Stored): void {
  rmSync(file, { force: true });
  if (dirname(file).endsWith(RECEIPTS) && namesIn(dirname(file)).length === 0) rmdirSync(dirname(file));
}

/** Does nothing where Pi has no agent folder. */
export function updateRecord(context: Context, install: Install, change: InstallRecord): void {
  const place = placeOf(install.root);
  const text = `${JSON.stringify({ place, ...recordOf(context, install), ...change }, undefined, 2)}\n`;
  for (const agent of existingAgentFolders(context)) {
    const file = join(agent, RECORDS, `${sha256(place)}.json`);
    for (const folder of [dirname(dirname(file)), dirname(file)]) {
      if (mkdirSync(folder, { recursive: true, mode: 0o700 })) keepOwner(folder);
    }
    const temporary = `${file}.${process.pid}.tmp`;
    try {
      writeFileSync(temporary, text, { flag: "wx", mode: 0o600, flush: true });
      keepOwner(temporary);
      renameSync(temporary, file);
    } finally {
      rmSync(temporary, { force: true });
    }
    for (const stored of storedIn(agent)) if (stored.place === place && stored.file !== file) remove(stored);
  }
}

export function forgetRemovedInstalls(context: Context): void {
  for (const stored of context.agentFolders.flatMap(storedIn)) if (!existsSync(stored.place)) remove(stored);
}

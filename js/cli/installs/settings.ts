/** What Pi's settings.json says about where packages are. */
import { join } from "node:path";
import { resolveAsPi } from "./context.js";
import { readFields, unlessUnreadable } from "./files.js";

export interface Settings {
  /** The names of the packages that are listed as `npm:`. */
  npmPackages: string[];
  /** The files and folders that are listed as packages or extensions. */
  localPaths: string[];
  npmCommand: string[];
}

const NPM_SOURCE = /^npm:\s*(@?[^@]+)/;
const REMOTE_SOURCE = /^(npm|git|github|https?|ssh):/;
/** An entry of `extensions` that selects among the others, and names no path of its own. */
const PATTERN = /^[!+-]|[*?]/;

/** A package is listed as its source, or as an object that has one. */
function stringsIn(list: unknown): string[] {
  const entries: unknown[] = Array.isArray(list) ? list.map((entry) => entry?.source ?? entry) : [];
  return entries.filter((entry) => typeof entry === "string").map((entry) => entry.trim());
}

/** `base` is an agent folder, or a project's `.pi`. */
export function readSettings(base: string): Settings {
  const settings = readFields(join(base, "settings.json"));
  const sources = stringsIn(settings.packages);
  const paths = [
    ...sources.filter((source) => !REMOTE_SOURCE.test(source)),
    ...stringsIn(settings.extensions).filter((entry) => !PATTERN.test(entry)),
  ];
  const npmCommand = stringsIn(settings.npmCommand);
  return {
    npmPackages: sources.flatMap((source) => NPM_SOURCE.exec(source)?.[1] ?? []),
    localPaths: paths.flatMap((path) => unlessUnreadable(() => resolveAsPi(path, base)) ?? []),
    npmCommand: npmCommand.length > 0 ? npmCommand : ["npm"],
  };
}

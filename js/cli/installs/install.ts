/** One copy of pi-telegram, and whose it is. */
import { join, sep } from "node:path";
import { readFields, realPathOf } from "./files.js";
import { HOST_PACKAGE } from "./layout.js";

/** Pi installs and updates it, the user works in it, or a package manager shares it between projects. */
export type Keeper = "pi" | "user" | "store";

export interface Install {
  /** The real path of the package's folder. */
  root: string;
  version: string;
  keeper: Keeper;
}

/** The global virtual store of pnpm (`store/v10/links`) or of Bun (`cache/links`). */
const SHARED_STORE = /[\\/](v\d+|cache)[\\/]links[\\/].+[\\/]node_modules[\\/]/;

function keeperOf(root: string, managedFolder: string | undefined): Keeper {
  if (SHARED_STORE.test(root)) return "store";
  if (managedFolder === undefined) return "user";
  if (root.startsWith(`${realPathOf(managedFolder)}${sep}`)) return "pi";
  // A link leads out of Pi's folder: to some other package store, or to a checkout, as `npm link` makes it.
  return root.endsWith(join("node_modules", HOST_PACKAGE)) ? "store" : "user";
}

/** `managedFolder` is the folder of Pi's through which `folder` was reached, if any. */
export function installAt(folder: string, managedFolder?: string): Install | undefined {
  const { name, version } = readFields(join(folder, "package.json"));
  const root = name === HOST_PACKAGE ? realPathOf(folder) : undefined;
  if (root === undefined) return undefined;
  const keeper = keeperOf(root, managedFolder);
  return { root, version: typeof version === "string" ? version : "unknown", keeper };
}

/** The package in `folder` may be pi-telegram, or may bundle it as pi-kit does. */
export function installsInPackage(folder: string, managedFolder?: string): Install[] {
  const candidates = [folder, join(folder, "node_modules", HOST_PACKAGE)];
  return candidates.flatMap((candidate) => installAt(candidate, managedFolder) ?? []);
}

/** Keeps the first of those that are the same folder. */
export function distinct(installs: Install[]): Install[] {
  return installs.filter(({ root }, index) => installs.findIndex((other) => other.root === root) === index);
}

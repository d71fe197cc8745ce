/** What lies in a scene's folder. */
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** By path from the folder. `identity` changes with each write, even of the same bytes. */
export type Listing = Map<string, { description: string; identity: string }>;

/** The addon's own folder, and its copies of damaged files. */
const ADDON_FILES = /^pi-telegram-native$|\.damaged-\d+$/u;

/** The addon's owner file says more about its process than pi-telegram's three members do. */
function withoutAddonMembers(text: string): string {
  const keep = (object: string) => JSON.stringify(JSON.parse(object), ["pid", "acquiredAtMs", "generation"]);
  return text.replace(/^\{.*\}/u, keep);
}

/** With `isAddon`, leaves out what docs/differences.md says that only the addon writes. */
export function listFiles(folder: string, isAddon: boolean): Listing {
  const listing: Listing = new Map();
  const visit = (parent: string) => {
    for (const name of readdirSync(join(folder, parent)).toSorted()) {
      if (isAddon && ADDON_FILES.test(name)) continue;
      const path = parent + name;
      const stats = lstatSync(join(folder, path), { bigint: true });
      const mode = (stats.mode & 0o777n).toString(8);
      if (stats.isDirectory()) {
        listing.set(path, { description: `a folder of mode ${mode}`, identity: "" });
        visit(`${path}/`);
        continue;
      }
      const text = stats.isFile() ? readFileSync(join(folder, path), "utf8") : "";
      const shown = isAddon && name.startsWith("owner.") ? withoutAddonMembers(text) : text;
      listing.set(path, { description: `mode ${mode}: ${shown}`, identity: `${stats.ino} ${stats.mtimeNs}` });
    }
  };
  visit("");
  return listing;
}

export function changesBetween(before: Listing, after: Listing): string[] {
  const written = [...after].filter(([path, { description, identity }]) => {
    const earlier = before.get(path);
    return earlier?.description !== description || earlier.identity !== identity;
  });
  return [
    ...written.map(([path, { description }]) => `${path}, ${description}`),
    ...[...before.keys()].filter((path) => !after.has(path)).map((path) => `${path}, removed`),
  ];
}

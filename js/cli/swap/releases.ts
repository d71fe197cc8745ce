/** What a host's version and bytes suggest about its generation. */
import { GENERATIONS, type TelegramHostGeneration } from "../../locks/generations.js";
import { sha256 } from "../installs/files.js";
import type { HostModule } from "../installs/layout.js";

const NEWEST_FIRST = Object.keys(GENERATIONS).toReversed() as TelegramHostGeneration[];

/** Both modules are the same in all releases from 0.28.0 to 0.36.10. */
const RELEASED_DIGESTS: Record<HostModule["kind"], string> = {
  locks: "f91fed15d1ba90ba9d6812c82e71174852a3bb258a458fc1a16e7a510a67e009",
  threads: "e68be988ee50242dc5ca6b5f798171d544c2581c1c1e02c84d3ccc6305ba6ab6",
};

/** The generation whose range has this version. A version that is no number counts as the newest. */
export function generationOf(version: string): TelegramHostGeneration | undefined {
  return NEWEST_FIRST.find((first) => version.localeCompare(first, "en", { numeric: true }) >= 0);
}

/** Whether the releases of this version have their polling runtime and thread store replaced too. */
export function isReplacedWhole(version: string): boolean {
  const generation = generationOf(version);
  return generation !== undefined && GENERATIONS[generation].replaces === "modules";
}

/** No calls judge a polling runtime or a thread store, so only a module with a release's bytes is replaced whole. */
export function isAsReleased({ kind, original }: HostModule & { original: Buffer }): boolean {
  // Git may have checked it out with Windows line ends.
  return sha256(original.toString().replaceAll("\r\n", "\n")) === RELEASED_DIGESTS[kind];
}

/** The generations that a host may be of, the likeliest first. */
export function candidatesFor(version: string, isLocksAsReleased: boolean): TelegramHostGeneration[] {
  if (isReplacedWhole(version) && isLocksAsReleased) return [generationOf(version)!];
  const storage = NEWEST_FIRST.filter((generation) => GENERATIONS[generation].replaces === "storage");
  const likeliest = storage.find((generation) => generation === generationOf(version)) ?? storage.at(-1)!;
  return [...new Set([likeliest, ...storage])];
}

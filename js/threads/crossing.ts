/**
 * The thread store's entries pass between JavaScript and Rust as JSON text. JSON drops a key that holds
 * `undefined`, but the host's tests expect such keys, so they are listed beside the text.
 */
import type { EntryText } from "../binding.js";

type Members = Record<string, unknown>;

interface Packed {
  entry: Members;
  /** Such as `slot` or `owner.cwd`. */
  undefinedKeys: string[];
  profileKey?: string;
}

const NESTED = ["owner", "target"];

export function pack(entry: object): EntryText {
  const undefinedIn = (members: unknown) =>
    Object.entries(members ?? {}).flatMap(([key, value]) => (value === undefined ? [key] : []));
  const nested = NESTED.flatMap((name) =>
    undefinedIn((entry as Members)[name]).map((key) => `${name}.${key}`),
  );
  return { text: JSON.stringify(entry), undefinedKeys: [...undefinedIn(entry), ...nested] };
}

function restore<Entry>({ entry, undefinedKeys, profileKey }: Packed): Entry {
  for (const path of undefinedKeys) {
    const name = NESTED.find((candidate) => path.startsWith(candidate) && path[candidate.length] === ".");
    const [members, key] = name ? [entry[name] as Members, path.slice(name.length + 1)] : [entry, path];
    if (!Object.hasOwn(members, key)) members[key] = undefined;
  }
  return (profileKey === undefined ? entry : { ...entry, profileKey }) as Entry;
}

export function unpack<Entry>(text: string | null): Entry | undefined {
  return text === null ? undefined : restore(JSON.parse(text));
}

export function unpackList<Entry>(text: string): Entry[] {
  return (JSON.parse(text) as Packed[]).map(restore<Entry>);
}

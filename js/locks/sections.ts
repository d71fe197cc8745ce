/** Turns the sections that Rust sends as text into the copies that a caller's function is given. */
import type { SectionText } from "../binding.js";
import type { TelegramRuntimeStateProfile, TelegramRuntimeStateSection } from "./types.js";

/** From this length on, a section is parsed only if it is read. Most writes never look at the Workspace. */
const LAZY_LENGTH = 4096;

export type SectionTexts = Required<SectionText>[];

/** Adds the texts that Rust has left out because they are among `known`. */
export function withKnownTexts(sections: SectionText[], known: SectionTexts): SectionTexts {
  return sections.map((sent) => known.find(({ id }) => id === sent.id) ?? (sent as Required<SectionText>));
}

function defineLazily(
  profile: TelegramRuntimeStateProfile,
  name: TelegramRuntimeStateSection,
  text: string,
): void {
  let cell: { value: unknown } | undefined;
  Object.defineProperty(profile, name, {
    enumerable: true,
    configurable: true,
    get: () => (cell ??= { value: JSON.parse(text) }).value,
    set(value: unknown) {
      cell = { value };
    },
  });
}

export function toProfile(sections: SectionTexts): TelegramRuntimeStateProfile {
  const profile: TelegramRuntimeStateProfile = {};
  for (const { name, text } of sections) {
    if (text.length < LAZY_LENGTH) profile[name] = JSON.parse(text);
    else defineLazily(profile, name, text);
  }
  return profile;
}

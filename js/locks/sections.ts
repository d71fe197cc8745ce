/** Turns the sections that Rust sends as text into the copies that a caller's function is given. */
import type { SectionText } from "../binding.js";
import type { TelegramRuntimeStateProfile } from "./types.js";

/** From this length on, a section is parsed only if it is read. Most writes never look at the Workspace. */
const LAZY_LENGTH = 4096;

function defineLazily(profile: TelegramRuntimeStateProfile, { name, text }: SectionText): void {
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

export function toProfile(sections: SectionText[]): TelegramRuntimeStateProfile {
  const profile: TelegramRuntimeStateProfile = {};
  for (const section of sections) {
    if (section.text.length < LAZY_LENGTH) profile[section.name] = JSON.parse(section.text);
    else defineLazily(profile, section);
  }
  return profile;
}

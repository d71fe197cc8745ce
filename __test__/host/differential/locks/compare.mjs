/** Runs one scenario on pi-telegram's TypeScript and on the addon, and compares what each did. */
import { inspect, isDeepStrictEqual } from "node:util";
import { bindTelegramLocks } from "pi-telegram-native/locks";
import { expect } from "vitest";
import { scratchFolder } from "../../../support/scratch.mjs";
import { checkScenarios, fromHost, playEach } from "../harness.mjs";

const original = fromHost("locks");
const native = bindTelegramLocks({ generation: "0.28" });

/** Plain data that keeps what `toEqual` would overlook: key order, `undefined` members, prototypes. */
export function describeValue(value) {
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(describeValue);
  const members = Object.entries(value).map(([key, member]) => [key, describeValue(member)]);
  const kind = Object.getPrototypeOf(value) === Object.prototype ? "plain" : value.constructor?.name;
  if (!(value instanceof Error)) return { kind, members };
  const [cause, errors] = [value.cause, value.errors].map(describeValue);
  return { kind, message: value.message, members, cause, errors };
}

export function outcomeOf(action) {
  try {
    return { returned: describeValue(action()) };
  } catch (thrown) {
    return { threw: describeValue(thrown) };
  }
}

/** The transcripts of `play(locks, folder)`, theirs and then ours. */
export const playBoth = (folder, play) =>
  playEach([original, native], folder, (locks) => play(locks, folder));

/** Transcripts are long, so a failure shows only where they part. */
function requireSame(theirs, ours) {
  if (isDeepStrictEqual(theirs, ours)) return;
  const at = [...theirs, undefined].findIndex((entry, index) => !isDeepStrictEqual(entry, ours[index]));
  const from = (transcript) =>
    inspect(transcript.slice(at, at + 3), { depth: null, breakLength: Infinity, compact: true });
  throw new Error(`From entry ${at} on:\nTypeScript: ${from(theirs)}\nAddon:      ${from(ours)}`);
}

/**
 * Checks that `play(locks, folder, scenario)` gives the same transcript on both sides. Each of
 * `reaches` must appear in some transcript, so that the scenarios cannot drift into proving nothing.
 */
export async function expectAgreement({ scenarios, runs, play, reaches = [] }) {
  const folder = scratchFolder();
  let unreached = reaches;
  const agree = async (scenario) => {
    const [theirs, ours] = await playBoth(folder, (locks) => play(locks, folder, scenario));
    requireSame(theirs, ours);
    const text = unreached.length > 0 ? JSON.stringify(ours) : "";
    unreached = unreached.filter((words) => !text.includes(words));
  };
  await checkScenarios(scenarios, { seed: 20_260_052, runs }, agree);
  expect(unreached).toEqual([]);
}

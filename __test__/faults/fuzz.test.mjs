// What is valid, and how it is written back, must be what `JSON.parse` and `JSON.stringify` say.
import { isUtf8 } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { createTelegramTopicTargetStore } from "pi-telegram-native/threads";
import { expect, test } from "vitest";
import { owners, recovery, state, threads } from "../../stress/files.mjs";
import { scratchFolder } from "../support/scratch.mjs";

const runs = { seed: Number(process.env.FUZZ_SEED ?? 5), numRuns: Number(process.env.FUZZ_RUNS ?? 400) };

const space = fc.constantFrom("", "", "", " ", "\n", "\t\r ");
const number = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.constantFrom("-0", "-0.0", "1e999", "-1e-999", "1e21", "1e-7", "9007199254740993", "2.47e-324"),
);
const character = fc.oneof(
  fc.string({ unit: "binary", maxLength: 3 }).map((text) => JSON.stringify(text).slice(1, -1)),
  fc.stringMatching(/^\\u([dD][89abcdefCF]|00|20)[0-9a-fA-F]{2}$/),
  fc.constantFrom("\\/", "\\b", "\\\\", '\\"', "\u2028", "\ufeff", "\x7f", "]", ",", ":"),
);
const string = fc.array(character, { maxLength: 5 }).map((parts) => `"${parts.join("")}"`);
const ODD_KEYS = [
  "__proto__",
  "toJSON",
  "$serde_json::private::RawValue",
  "$serde_json::private::Number",
  "a",
  "\\u0061",
  "0",
  "1",
  "01",
  "1.5",
  "-1",
  "4294967294",
  "4294967295",
];
const key = fc.oneof(
  string,
  fc.constantFrom(...ODD_KEYS.map((name) => `"${name}"`)),
  fc.nat(30).map((n) => `"${n}"`),
);
const listOf = (item, open, close) =>
  fc
    .tuple(
      fc.oneof(
        fc.array(item, { maxLength: 4 }),
        fc.array(item, { maxLength: 30, size: "max", depthIdentifier: "value" }),
      ),
      space,
    )
    .map(([items, gap]) => open + gap + items.join(`${gap},`) + close);
const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3, depthIdentifier: "value" },
    fc.oneof(number, string, fc.constantFrom("true", "false", "null")),
    listOf(tie("value"), "[", "]"),
    listOf(
      fc.tuple(key, space, tie("value")).map(([name, gap, value]) => `${name}${gap}:${gap}${value}`),
      "{",
      "}",
    ),
  ),
}));

const strayBytes = fc.oneof(
  fc
    .constantFrom(...'{}[],:"\\-+.e0u/\0\n\v\u00a0\ufeff', "", "\\u12", "NaN")
    .map((text) => Buffer.from(text)),
  fc.constantFrom([0xff], [0xc0, 0x80], [0xed, 0xa0, 0x80], [0xf0, 0x9f], [0xe2]).map(Buffer.from),
);
const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(2), strayBytes), { maxLength: 2 });

/** A file of this kind around oddly spelled JSON, in which a few bytes may have been changed. */
const contentsOf = (file) =>
  fc.tuple(json, edits).map(([text, changes]) => {
    const edit = (bytes, [position, removed, added]) => {
      const at = position % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
    };
    const [before, after] = file
      .around("@")
      .split("@")
      .map((part) => Buffer.from(part));
    return Buffer.concat([before, changes.reduce(edit, Buffer.from(text)), after]);
  });

function parse(bytes) {
  try {
    return { value: JSON.parse(bytes.toString()) };
  } catch (error) {
    return { error };
  }
}

/** Calls `check` with what JavaScript makes of each file, and makes sure that both kinds came up. */
async function fuzz(file, check) {
  const folder = scratchFolder();
  const seen = { valid: 0, invalid: 0 };
  const property = fc.asyncProperty(contentsOf(file), async (bytes) => {
    writeFileSync(file.path(folder), bytes, { mode: 0o600 });
    const parsed = parse(bytes);
    seen[parsed.error ? "invalid" : "valid"]++;
    const written = () => readFileSync(file.path(folder));
    if (parsed.error || isUtf8(bytes)) return void (await check({ ...parsed, bytes, folder, written }));
    // JavaScript would change the letters of such JSON, so the addon refuses it.
    await expect(file.write(folder, "new")).rejects.toThrow("not valid UTF-8");
    expect(written().equals(bytes)).toBe(true);
  });
  await fc.assert(property, runs);
  expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(runs.numRuns / 10);
}

const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;
const failureOf = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );

test("owners.json", () =>
  fuzz(owners, async ({ value, error, bytes, folder, written }) => {
    expect(await failureOf(owners.write(folder, "new"))).toEqual(error);
    if (error) return expect(written().equals(bytes)).toBe(true);
    expect(String(written())).toBe(pretty({ ...value, default: JSON.parse(written()).default }));
  }));

test("the version-2 state", () =>
  fuzz(state, async ({ value, error, bytes, folder, written }) => {
    const failure = await failureOf(state.write(folder, "new"));
    expect(failure?.cause).toEqual(error);
    // An edit can also give valid JSON with a section that does not exist.
    if (error || Object.keys(value.profiles.other).length > 1) {
      return expect([failure.code, written().equals(bytes)]).toEqual(["invalid", true]);
    }
    expect(String(written())).toBe(
      pretty({ ...value, profiles: { ...value.profiles, default: { workspace: "new" } } }),
    );
  }));

test("the thread file", () =>
  fuzz(threads, async ({ error, folder }) => {
    const store = createTelegramTopicTargetStore({ path: threads.path(folder) });
    expect(await failureOf(store.load())).toEqual(error);
  }));

test("the recovery file, which starts afresh when it is damaged", () =>
  fuzz(recovery, async ({ value, folder, written }) => {
    await recovery.write(folder, "new");
    expect(String(written())).toBe(pretty({ ...value, attempt: JSON.parse(written()).attempt }));
  }));

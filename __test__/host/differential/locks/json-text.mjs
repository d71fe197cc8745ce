/** JSON as text, in spellings that `JSON.stringify` never writes. */
import { isUtf8 } from "node:buffer";
import fc from "fast-check";

export const oddString = fc.string({
  unit: fc.constantFrom(...'a/é"\\\n\0\u007f\u2028\ufffd😀', "\ud83d", "\ude00"),
  maxLength: 4,
});

const escapeAll = (text) =>
  text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);

const quoted = (strings) =>
  fc
    .tuple(strings, fc.boolean())
    .map(([text, escapes]) => (escapes ? `"${escapeAll(text)}"` : JSON.stringify(text)));

export const stringText = quoted(oddString);

export const numberText = fc.oneof(
  fc.constantFrom(
    "0",
    "1.0",
    "1E3",
    "1e21",
    "1e-7",
    "0.1000000000000000055",
    "5e-324",
    "1e-999",
    "1e999",
    "-1e999",
  ),
  fc.constantFrom("9007199254740993", "123456789012345678901234567890", "2.2250738585072011e-308"),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number.toExponential(19)),
);

// Node 24's JSON.parse can misread an escaped key as the backslash that an earlier object had there.
export const keyString = oddString.filter((text) => !text.includes("\\"));

const keyText = quoted(
  fc.oneof(
    fc.constantFrom("0", "2", "10", "01", "-1", "1.5", "4294967294", "4294967295", "", "__proto__", "toJSON"),
    keyString,
  ),
);

const space = fc.constantFrom("", " ", "\r\n\t");

/** `members` are pairs of texts. */
export const objectText = (members, gap = "") =>
  `{${gap}${members.map(([key, value]) => `${key}${gap}:${value}`).join(`${gap},`)}}`;

export const { value: valueText, object: anyObjectText } = fc.letrec((refer) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(numberText, stringText, fc.constantFrom("null", "true", "false", "-0", "-0.0")),
    fc.array(refer("value"), { maxLength: 3 }).map((items) => `[${items}]`),
    refer("object"),
  ),
  object: fc
    .tuple(fc.array(fc.tuple(keyText, refer("value")), { maxLength: 6 }), space)
    .map(([members, gap]) => objectText(members, gap)),
}));

/** The bytes of an object, mostly whole, and otherwise with one byte replaced or the end cut off. */
export const fileBytes = fc
  .tuple(anyObjectText, fc.constantFrom("whole", "whole", "cut", "replaced"), fc.nat(), fc.nat(255))
  .map(([text, damage, place, byte]) => {
    const bytes = Buffer.from(text);
    if (damage === "replaced") bytes[place % bytes.length] = byte;
    return damage === "cut" ? bytes.subarray(0, place % bytes.length) : bytes;
  })
  // The addon refuses other bytes, which is a deliberate difference.
  .filter((bytes) => isUtf8(bytes));

/** @typedef {import("./measure.mjs").Timing} Timing */
/** @typedef {{ name: string, target?: number, timings: Timing[] }} Row The original's timing, then the swapped one's. */

/** @param {number} value */
const threeDigits = (value) => Number(value.toPrecision(3)).toLocaleString("en");

/** @param {number} us */
export const time = (us) => (us >= 1000 ? `${threeDigits(us / 1000)} ms` : `${threeDigits(us)} µs`);

/** @param {number} value */
export const ratio = (value) => `${value < 10 ? value.toFixed(value < 1 ? 2 : 1) : Math.round(value)}×`;

/** @param {Row} row */
export const speedOf = ({ timings: [original, swapped] }) => (original?.us ?? NaN) / (swapped?.us ?? NaN);

export const HEADER = [
  "| Work | TypeScript | Addon | Faster by | Target | Event loop blocked | Longest stall |",
  "|---|--:|--:|--:|--:|--:|--:|",
];

/** @param {Row} row */
export function toMarkdown(row) {
  const { name, target, timings } = row;
  /** @param {"blockedUs" | "stallUs"} field */
  const both = (field) =>
    timings.flatMap((timing) => (timing[field] === undefined ? [] : time(timing[field]))).join(" / ");
  const verdict = target === undefined ? "" : `${target}×${speedOf(row) >= target ? "" : ", **missed**"}`;
  const cells = [
    name,
    ...timings.map(({ us }) => time(us)),
    ratio(speedOf(row)),
    verdict,
    both("blockedUs"),
    both("stallUs"),
  ];
  return `| ${cells.join(" | ")} |`;
}

// Draws each row, on a logarithmic scale.
import { ratio, speedOf } from "./format.mjs";

const [LABELS, PLOT, ROW, TOP] = [330, 420, 26, 44];

/** @param {import("./format.mjs").Row[]} results */
export function drawChart(results) {
  const bars = results.map((row) => ({ name: row.name, ratio: speedOf(row), target: row.target ?? 1 }));
  const lowest = 0.8;
  const highest = Math.max(...bars.flatMap((bar) => [bar.ratio, bar.target])) * 1.1;
  /** @param {number} value */
  const x = (value) =>
    Math.round(LABELS + (PLOT * Math.log(Math.max(value, lowest) / lowest)) / Math.log(highest / lowest));
  const [width, bottom] = [LABELS + PLOT + 60, TOP + bars.length * ROW];
  const grid = [1, 2, 5, 10, 20, 50, 100, 1000]
    .filter((value) => value < highest)
    .map(
      (value) =>
        `<path d="M${x(value)} ${TOP}V${bottom}" stroke="#ddd"/><text x="${x(value)}" y="${bottom + 16}" text-anchor="middle">${value}×</text>`,
    );
  const rows = bars.map((bar, index) => {
    const y = TOP + index * ROW;
    const label = bar.name.replaceAll("`", "").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return (
      `<text x="${LABELS - 8}" y="${y + 17}" text-anchor="end">${label}</text>` +
      `<path d="M${x(1)} ${y + 13}H${x(bar.ratio)}" stroke-width="16" stroke="${bar.ratio >= bar.target ? "#3b82c4" : "#e08a2e"}"/>` +
      (bar.target > 1 ? `<path d="M${x(bar.target)} ${y + 2}v22" stroke="#111" stroke-width="2"/>` : "") +
      `<text x="${x(Math.max(bar.ratio, bar.target)) + 6}" y="${y + 17}">${ratio(bar.ratio)}</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${bottom + 28}" font-family="sans-serif" font-size="13">`,
    `<rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="${width / 2}" y="24" text-anchor="middle" font-weight="bold">Speed against the TypeScript. The black mark is the target; orange misses it.</text>`,
    ...grid,
    ...rows,
    "</svg>\n",
  ].join("\n");
}

/** Everything the command line prints passes through here, so that names and paths stay text. */

// Controls, line and paragraph separators, and the marks that reorder text on the screen.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells unprintable characters as `\u001b`, which is also their spelling in JSON. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

type Lines = (string | string[])[];

/** Each string is one line: a line break inside it is data, and is escaped. */
export function print(...lines: Lines): void {
  process.stdout.write(joinLines(lines));
}

export function printError(...lines: Lines): void {
  process.stderr.write(joinLines(lines));
}

export function printJson(value: unknown, indent?: number): void {
  print(JSON.stringify(value, undefined, indent).split("\n"));
}

export function clearScreen(): void {
  process.stdout.write("\u001b[H\u001b[2J");
}

function joinLines(lines: Lines): string {
  return lines
    .flat()
    .map((line) => `${printable(line)}\n`)
    .join("");
}

/** Aligned, indented rows. The last column is not padded, so it can hold a long path. */
export function table(header: string[], body: string[][]): string[] {
  const rows = [header, ...body].map((row) => row.map(printable));
  const widths = header.map((_, column) => rows.reduce((max, row) => Math.max(max, row[column]!.length), 0));
  return rows.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column]!)).join("  ")}`.trimEnd(),
  );
}

/** A path as one word of a command that the user may paste into a shell. */
export function shellWord(path: string): string {
  if (/^\w[\w.-]*$|^[/-][\w./@-]+$/.test(path)) return path;
  return process.platform === "win32" ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

export function duration(ms: number): string {
  const seconds = Math.abs(ms) / 1000;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / (24 * 3600))} days`;
}

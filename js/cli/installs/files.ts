/** Reads of files that may well be absent. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

/** For a search, in which a looping link or a forbidden folder is only one more place with nothing in it. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Throws for a file that is there and cannot be read. Only a regular file counts: a FIFO would hang. */
export function readIfPresent(path: string): Buffer | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return unlessUnreadable(() => readdirSync(folder).toSorted()) ?? [];
}

export function realPathOf(path: string): string | undefined {
  return unlessUnreadable(() => realpathSync(path));
}

/** The members of a JSON file. One that is absent, unreadable or malformed has none. */
export function readFields(path: string): Record<string, unknown> {
  const parse = (bytes?: Buffer) => bytes && JSON.parse(new TextDecoder().decode(bytes));
  return { ...unlessUnreadable(() => parse(readIfPresent(path))) };
}

export function sha256(content: Buffer | string): string {
  return createHash("sha256").update(content).digest("hex");
}

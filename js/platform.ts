/** Names of the binaries and of the npm packages that carry them. */
import { closeSync, openSync, readSync } from "node:fs";

const PT_INTERP = 3;

/** The dynamic loader that a 64-bit little-endian program asks for, if any. See elf(5). */
function interpreterOf(program: string): string | undefined {
  const file = openSync(program, "r");
  const read = (position: number | bigint, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    readSync(file, bytes, 0, length, Number(position));
    return bytes;
  };
  try {
    const header = read(0, 64);
    if (header.toString("latin1", 0, 6) !== "\x7fELF\x02\x01") return undefined;
    const entrySize = header.readUInt16LE(54);
    const table = read(header.readBigUInt64LE(32), entrySize * header.readUInt16LE(56));
    for (let entry = 0; entry < table.length; entry += entrySize) {
      if (table.readUInt32LE(entry) !== PT_INTERP) continue;
      return read(table.readBigUInt64LE(entry + 8), table.readUInt32LE(entry + 32)).toString();
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}

/**
 * Asks about this process and not the system, which may have both C libraries. The usual sources,
 * Node's report and the detect-libc package, each cost several milliseconds at every start.
 */
function usesMusl(): boolean {
  try {
    const interpreter = interpreterOf("/proc/self/exe");
    if (interpreter) return interpreter.includes("ld-musl-");
  } catch {
    // There is no /proc, or the program may be run but not read.
  }
  const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return !report.header.glibcVersionRuntime;
}

/** This machine, in the form of a platform package's suffix, such as `linux-x64-gnu`. */
export function currentPlatform(): string {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform === "win32") return `${base}-msvc`;
  if (process.platform !== "linux") return base;
  return `${base}-${usesMusl() ? "musl" : "gnu"}`;
}

export function binaryName(platform: string): string {
  return `pi-telegram-native.${platform}.node`;
}

/** These have a scope because npm's spam filter refuses new names like `*-win32-x64-msvc` without one. */
export function packageName(platform: string): string {
  return `@pi-telegram-native/${platform}`;
}

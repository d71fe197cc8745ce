/** The files that a swap copies into a host, and the test that they work. */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { resolveBinaryPath } from "../../binary.js";
import { messageOf } from "../../errors.js";
import { LIBRARY_FILE } from "../installs/layout.js";
import { runChild } from "./child.js";

export interface Payload {
  /** By file name. */
  files: Map<string, Buffer>;
}

const TRIAL = `
try {
  require(process.env.PI_TELEGRAM_NATIVE_TRIAL);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}`;

/** Loads the library in `folder`, by default this package's own, in another process. Throws if that fails. */
export async function tryLoading(folder = __dirname): Promise<void> {
  try {
    await runChild(["-e", TRIAL], folder, { PI_TELEGRAM_NATIVE_TRIAL: join(folder, LIBRARY_FILE) });
  } catch (cause) {
    throw new Error(`The addon in ${folder} does not load: ${messageOf(cause)}`, { cause });
  }
}

export function readPayload(): Payload {
  const paths = [join(__dirname, LIBRARY_FILE), resolveBinaryPath()];
  return { files: new Map(paths.map((path) => [basename(path), readFileSync(path)])) };
}

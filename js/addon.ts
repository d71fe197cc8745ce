/** The private binding: what `src/binding` exports. Importing this loads the binary. */
import { resolveBinaryPath } from "./binary.js";
import type { ThreadsBinding } from "./threads/binding.js";

/** Typed by what napi generates. */
export const native: typeof import("./binding.js") = require(resolveBinaryPath());

export const addon: ThreadsBinding = require(resolveBinaryPath());

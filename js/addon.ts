/** The private binding: what `src/binding` exports. Importing this loads the binary. */
import { resolveBinaryPath } from "./binary.js";

/** Typed by what napi generates. */
export const native: typeof import("./binding.js") = require(resolveBinaryPath());

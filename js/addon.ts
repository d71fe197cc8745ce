/** The private binding: what `src/binding` exports. Importing this loads the binary. */
import { resolveBinaryPath } from "./binary.js";
import type { OwnerLockBinding } from "./owner-lock/binding.js";
import type { ThreadsBinding } from "./threads/binding.js";

/** Typed by what napi generates. */
export const native: typeof import("./binding.js") = require(resolveBinaryPath());

export const addon: OwnerLockBinding & ThreadsBinding = require(resolveBinaryPath());

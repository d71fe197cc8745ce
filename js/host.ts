/** The callbacks that any call into Rust may need. Each call adds its own to a copy of these. */
import { createWireError as createError } from "./errors.js";
import { guardCallbacks } from "./guard-callbacks.js";

export const baseHost = {
  ...guardCallbacks,
  createError,
  codeOf: (thrown: { code?: unknown } | undefined): unknown => thrown?.code,
};

export type BaseHost = typeof baseHost;

/** Builds the errors that `src/binding/failure.rs` describes. */
import type * as binding from "./binding.js";

/** A refusal or an uncertain outcome of a call on the version-2 state. */
export class TelegramRuntimeStateError extends Error {
  /**
   * - `invalid`: a bad argument or a malformed file. Nothing was written.
   * - `authority-changed`: `isCurrent` turned false. Nothing was written.
   * - `publication-unknown`: the new state may or may not be in place; see `cause`.
   */
  readonly code: "invalid" | "authority-changed" | "publication-unknown";

  constructor(code: TelegramRuntimeStateError["code"], message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.name = "TelegramRuntimeStateError";
    this.code = code;
  }
}

/** From 0.59: a guard that breaks the protocol's rules. It is never removed. */
export class TelegramFileTransactionGuardError extends Error {
  readonly code = "guard-unverifiable";
  /** The guard's path. */
  readonly resource: string;
  readonly reason: "invalid-layout" | "invalid-owner" | "unavailable-owner";
  readonly phase: "acquire" | "release";

  constructor(
    resource: string,
    reason: TelegramFileTransactionGuardError["reason"],
    { phase = "acquire", ...options }: { cause?: unknown; phase?: "acquire" | "release" } = {},
  ) {
    super(`Cannot verify Telegram lock transaction guard (${reason}) during ${phase}: ${resource}`, options);
    this.name = "TelegramFileTransactionGuardError";
    [this.resource, this.reason, this.phase] = [resource, reason, phase];
  }
}

/** The classes that a host checks with `instanceof`, so that it must be able to bring its own. */
export interface ErrorClasses {
  TelegramRuntimeStateError: new (
    ...parameters: ConstructorParameters<typeof TelegramRuntimeStateError>
  ) => Error;
  TelegramFileTransactionGuardError: new (
    ...parameters: ConstructorParameters<typeof TelegramFileTransactionGuardError>
  ) => Error;
}

export const ownErrorClasses: ErrorClasses = { TelegramRuntimeStateError, TelegramFileTransactionGuardError };

function systemError({ code, syscall, path, dest }: Extract<binding.Failure, { kind: "system" }>): Error {
  // Loaded here, to keep it out of every start-up.
  const known = [...(require("node:util") as typeof import("node:util")).getSystemErrorMap()];
  const [errno, [, meaning]] = known.find(([, [name]]) => name === code) ?? [
    undefined,
    [code, "unknown error"],
  ];
  const paths = [path, dest].flatMap((each) => (each === undefined ? [] : [` '${each}'`])).join(" ->");
  const error = Object.assign(new Error(`${code}: ${meaning}, ${syscall}${paths}`), { errno, code, syscall });
  return Object.assign(error, path === undefined ? {} : { path }, dest === undefined ? {} : { dest });
}

/** The engine's own error for the text, with its wording and position. */
function syntaxError(text: string, message: string): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    return error;
  }
  return new SyntaxError(message);
}

export function errorBuilder(classes: ErrorClasses, guards: "lenient" | "strict") {
  return function build(failure: binding.Failure, thrown: unknown[] = []): unknown {
    const causes = "causes" in failure ? failure.causes.map((cause) => build(cause, thrown)) : [];
    const options = causes.length > 0 ? { cause: causes[0] } : undefined;
    switch (failure.kind) {
      case "thrown":
        return thrown[failure.index];
      case "system":
        return systemError(failure);
      case "syntax":
        return syntaxError(failure.text, "not valid JSON");
      case "state":
        return new classes.TelegramRuntimeStateError(failure.code, failure.message, options);
      case "guard": {
        const { path, reason, phase, message } = failure;
        if (guards === "lenient") return new Error(message);
        return new classes.TelegramFileTransactionGuardError(path, reason, { ...options, phase });
      }
      case "aggregate":
        return new AggregateError(causes, failure.message);
      case "range":
        return new RangeError(failure.message);
      case "type":
        return new TypeError(failure.message);
      case "plain":
        return new Error(failure.message, options);
    }
  };
}

/** The first argument of each native function that can fail, where no host brings its own classes. */
export const createError = errorBuilder(ownErrorClasses, "lenient");

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

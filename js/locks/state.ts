/** The version-2 state. Rust reads and writes the file; the transaction around a write is opened here. */
import { isAbsolute, resolve } from "node:path";
import { native } from "../addon.js";
import type { PublicationCallbacks, SectionText } from "../binding.js";
import { sharedSet } from "../guard-callbacks.js";
import { withGuard } from "./guard.js";
import type { Host } from "./host.js";
import { originalFor } from "./known-options.js";
import { type SectionTexts, toProfile, withKnownTexts } from "./sections.js";
import type { TelegramStorage } from "./storage-types.js";
import type {
  TelegramRuntimeStateFile,
  TelegramRuntimeStateMutation,
  TelegramRuntimeStatePublicationOptions,
  TelegramRuntimeStateSection,
  TelegramRuntimeStateSectionReducer,
  TelegramRuntimeStateTransaction,
  TelegramRuntimeStateTransactionOptions,
} from "./types.js";

const openTransactions = sharedSet("active-state-transactions");

/** What the last reducer was given. A large section rarely changes, and is not sent again until it does. */
let lastSections: SectionTexts = [];

export function isCanonical(path: unknown): boolean {
  return typeof path === "string" && isAbsolute(path) && resolve(path) === path;
}

function requireCanonical(host: Host, path: string): void {
  if (isCanonical(path)) return;
  throw new host.StateError("invalid", "Telegram runtime state path must be canonical and absolute.");
}

export function withStateTransaction<T>(
  host: Host,
  path: string,
  operation: () => T,
  options?: TelegramRuntimeStateTransactionOptions,
): T {
  const original = originalFor(host, "withTelegramRuntimeStateTransaction", options);
  if (original) return original(path, operation, options);
  requireCanonical(host, path);
  return withGuard(host, native.stateGuardPath(path), () => operation(), options, true);
}

/** Runs `operation` in the host's transaction where it has passed one in, and otherwise under our guard. */
function transact<T>(
  host: Host,
  path: string,
  injected: TelegramRuntimeStateTransaction | undefined,
  operation: () => T,
): T {
  const isInjected = injected && host.generation.stateTransaction === "injected";
  return isInjected ? injected(path, operation) : withStateTransaction(host, path, operation);
}

/** Opens the transaction for a write of one section, and checks the caller's authority on the way in. */
export function inSectionTransaction<T>(
  host: Host,
  path: string,
  profile: string,
  section: TelegramRuntimeStateSection,
  options: TelegramRuntimeStatePublicationOptions,
  write: (publication: PublicationCallbacks) => T,
): T {
  requireCanonical(host, path);
  native.requireSection(host.createError, profile, section);
  const open = openTransactions();
  if (open.has(path))
    throw new host.StateError("invalid", "Nested Telegram runtime state transaction is not allowed.");
  const fence = (): void => {
    if (options.isCurrent()) return;
    throw new host.StateError("authority-changed", "Telegram runtime state publication authority changed.");
  };
  const publication: PublicationCallbacks = {
    fence,
    onBoundary: options.onPublicationBoundary
      ? (boundary) => options.onPublicationBoundary?.(boundary)
      : undefined,
    rename: options.publishRename ?? undefined,
  };
  fence();
  open.add(path);
  try {
    return transact(host, path, options.stateTransaction, () => (fence(), write(publication)));
  } finally {
    open.delete(path);
  }
}

export function isSynchronousOutcome(outcome: unknown): outcome is object {
  return typeof outcome === "object" && outcome !== null && !Array.isArray(outcome) && !("then" in outcome);
}

export function mutateSection<T>(
  host: Host,
  path: string,
  profile: string,
  section: TelegramRuntimeStateSection,
  mutate: TelegramRuntimeStateSectionReducer<T>,
  options: TelegramRuntimeStatePublicationOptions,
): T {
  const original = originalFor(host, "mutateTelegramRuntimeStateSection", options);
  if (original) return original(path, profile, section, mutate, options);
  let outcome: TelegramRuntimeStateMutation<T>;
  const known = lastSections;
  const reduce = (sent: SectionText[]): string | null => {
    const sections = (lastSections = withKnownTexts(sent, known));
    const current = sections.find(({ name }) => name === section);
    outcome = mutate(current && JSON.parse(current.text), toProfile(sections));
    if (
      !isSynchronousOutcome(outcome) ||
      !Object.hasOwn(outcome, "value") ||
      !Object.hasOwn(outcome, "result")
    ) {
      const message = "Telegram runtime state mutations must return a synchronous value and result.";
      throw new host.StateError("invalid", message);
    }
    if (outcome.value === undefined) return null;
    // A function or a symbol has no JSON, and must not be taken for a removal. Parsing "undefined" throws the
    // `SyntaxError` that pi-telegram throws.
    return JSON.stringify(outcome.value, null, 2) ?? JSON.parse("undefined");
  };
  return inSectionTransaction(host, path, profile, section, options, (publication) => {
    native.mutateSection(
      host.createError,
      path,
      profile,
      section,
      publication,
      known.map(({ id }) => id),
      reduce,
    );
    return outcome.result;
  });
}

export function readState(host: Host, path: string): TelegramRuntimeStateFile {
  requireCanonical(host, path);
  return JSON.parse(native.readState(host.createError, path));
}

export function resetDamagedState(
  host: Host,
  ...[path, validateProfile, assertCurrent, injected]: Parameters<
    TelegramStorage["resetDamagedTelegramRuntimeState"]
  >
): boolean {
  // If this were not a function, calling it would throw, and a throw means that the state is damaged.
  if (validateProfile && typeof validateProfile !== "function")
    throw new TypeError("validateProfile must be a function.");
  const isValid = (profile: string, sections: SectionText[]): boolean => {
    try {
      validateProfile?.(profile, toProfile(withKnownTexts(sections, [])));
      return true;
    } catch {
      return false;
    }
  };
  const fence = () => assertCurrent?.();
  requireCanonical(host, path);
  fence();
  return transact(
    host,
    path,
    injected,
    () => (fence(), native.resetDamagedState(host.createError, path, isValid, fence)),
  );
}

/** The callbacks that any call into Rust may need. Each call adds its own to a copy of these. */
import { createWireError as createError } from "./errors.js";

/** A set on `globalThis`, where a TypeScript copy of pi-telegram in this process also keeps it. */
function sharedSet(name: string) {
  const key = Symbol.for(`@llblab/pi-telegram/${name}`);
  const members = (): Set<string> => ((globalThis as Record<symbol, Set<string>>)[key] ??= new Set());
  return {
    has: (member: string): boolean => members().has(member),
    toggle(member: string, isPresent: boolean): void {
      members()[isPresent ? "add" : "delete"](member);
    },
  };
}

const reclaims = sharedSet("active-transaction-reclaims");
const transactions = sharedSet("active-state-transactions");

export const baseHost = {
  createError,
  codeOf: (thrown: { code?: unknown } | undefined): unknown => thrown?.code,
  wallClockMs: (): number => Date.now(),
  isReclaiming: reclaims.has,
  setReclaiming: reclaims.toggle,
  isInTransaction: transactions.has,
  setInTransaction: transactions.toggle,
};

export type BaseHost = typeof baseHost;

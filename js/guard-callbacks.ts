/** What a guard needs from JavaScript. */
import type { GuardCallbacks } from "./binding.js";

/** A set on `globalThis`, where a TypeScript copy of pi-telegram in this process also keeps it. */
export function sharedSet(name: string): () => Set<string> {
  const key = Symbol.for(`@llblab/pi-telegram/${name}`);
  return () => ((globalThis as Record<symbol, Set<string>>)[key] ??= new Set());
}

const reclaims = sharedSet("active-transaction-reclaims");

export const guardCallbacks: GuardCallbacks = {
  wallClockMs: () => Date.now(),
  isReclaiming: (id) => reclaims().has(id),
  setReclaiming: (id, isActive) => void reclaims()[isActive ? "add" : "delete"](id),
};

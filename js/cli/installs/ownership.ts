/** What root may do in another user's folders. */
import { lchownSync, lstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Context } from "./context.js";

const isRoot = () => process.geteuid?.() === 0;

/** Whether to run the code in `path` would hand root's rights to the user who can edit it. */
export function isUnsafeToRun(context: Context, path: string): boolean {
  return isRoot() && !context.isInsidePi && statSync(path).uid !== 0;
}

/** Gives what root has just made to the owner of its folder, who could otherwise not change or remove it. */
export function keepOwner(path: string): void {
  if (!isRoot()) return;
  const { uid, gid } = statSync(dirname(path));
  if (lstatSync(path).uid !== uid) lchownSync(path, uid, gid);
}

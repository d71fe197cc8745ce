/**
 * `createTelegramRuntimeStateAccess`, from pi-telegram 0.59.3. An operator can switch an agent folder from
 * guards to the host's kernel lease, which is called a cutover. Our guard does not keep out a holder of that
 * lease. So once the folder that marks a cutover has been seen, the host's own module does all the locking.
 */
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { native } from "../addon.js";
import type { Host } from "./host.js";
import { isCanonical, withStateTransaction } from "./state.js";
import type { TelegramRuntimeStateAccess } from "./types.js";

const ownChecks = new WeakSet<object>();

export function isOwnAuthorityCheck(check: object | undefined): boolean {
  return check !== undefined && ownChecks.has(check);
}

function cutoverFolderOf(agentDir: string): string {
  if (isCanonical(agentDir) && !agentDir.includes("\0"))
    return join(realpathSync(agentDir), "telegram-kernel-cutover");
  throw new Error("Telegram runtime cutover requires an exact absolute agent directory.");
}

export function createStateAccess(host: Host, agentDir: string): TelegramRuntimeStateAccess {
  let folder: string | undefined;
  let hasSeenFolder = false;
  let hostAccess: TelegramRuntimeStateAccess | undefined;

  /** The host's own access, once there has been a cutover. */
  function afterCutover(): TelegramRuntimeStateAccess | undefined {
    hasSeenFolder ||= native.mayExist((folder ??= cutoverFolderOf(agentDir)));
    if (!hasSeenFolder) return undefined;
    const create = host.original?.createTelegramRuntimeStateAccess as
      ((agentDir: string) => TelegramRuntimeStateAccess) | undefined;
    if (create) return (hostAccess ??= create(agentDir));
    throw new Error(
      `${folder} asks for the kernel lease, which needs pi-telegram's own locks module as the \`original\` port.`,
    );
  }

  const access: TelegramRuntimeStateAccess = {
    transact(path, operation, options) {
      const theirs = afterCutover();
      if (theirs) return theirs.transact(path, operation, options);
      const unlessCutOver = () => {
        if (afterCutover()) throw new Error("Telegram runtime cutover began during legacy admission.");
        return operation();
      };
      return withStateTransaction(host, path, unlessCutOver, options);
    },
    assertAuthority: (path) => afterCutover()?.assertAuthority(path),
  };
  ownChecks.add(access.assertAuthority);
  return access;
}

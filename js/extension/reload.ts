/**
 * Makes `/reload` notice a swap or a restore. Pi evaluates TypeScript again at each reload, but leaves a
 * compiled host to the runtime, which keeps a module for the life of the process. The other way to load a
 * change is to quit Pi, and by default that deletes its Telegram topic.
 */
import { existsSync } from "node:fs";
import nodeModule from "node:module";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { isSwapWhole } from "../cli/installs/condition.js";
import type { Install } from "../cli/installs/install.js";
import { choiceFor, forgetChoice } from "../cli/swap/choice.js";

type Resolve = (specifier: string, context: unknown) => { url: string };

/** From Node 22.15. Pi needs 22.19. */
const { registerHooks } = nodeModule as {
  registerHooks?(hooks: { resolve(specifier: string, context: unknown, next: Resolve): { url: string } }): {
    deregister(): void;
  };
};

let hook: { deregister(): void } | undefined;
let renewals = 0;
let reloadedSwap: string | undefined;

/** The next import of any module in `folder` evaluates it again. */
function renewModulesIn(folder: string): void {
  if (process.versions.bun) {
    // Bun lists ES modules there too.
    for (const path of Object.keys(require.cache)) if (path.startsWith(folder)) delete require.cache[path];
    return;
  }
  // To Node, a URL with another query is another module. The hook has to stay, or the reload after the
  // next would get the first modules back.
  const prefix = pathToFileURL(folder).href;
  const query = `?pi-telegram-native=${++renewals}`;
  hook?.deregister();
  hook = registerHooks?.({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      const isRenewed = resolved.url.startsWith(prefix) && resolved.url.endsWith(".js");
      return isRenewed ? { ...resolved, url: resolved.url + query } : resolved;
    },
  });
}

/** Call this when a reload begins. It does nothing while this process runs what is on disk. */
export function prepareReload(host: Install): void {
  const choice = choiceFor(host.root);
  const isSwapped = isSwapWhole(host);
  reloadedSwap = isSwapped ? host.root : undefined;
  const isCurrent = isSwapped ? choice !== undefined && choice.state !== "failed" : choice === undefined;
  if (isCurrent) return;
  // A shim records its choice anew, but a restored module records nothing.
  if (!isSwapped) forgetChoice(host.root);
  const compiled = join(host.root, "dist", sep);
  if (existsSync(compiled)) renewModulesIn(compiled);
}

/** Whether the swap was already on disk at the last reload, so that another reload would not help. */
export function wasSwappedAtLastReload({ root }: Install): boolean {
  return reloadedSwap === root;
}

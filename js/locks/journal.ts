/** Chooses among the host's paths for the leader's polling journal. */
import { existsSync } from "node:fs";
import type { Paths } from "../paths.js";
import type { TelegramLeaderJournalPathResolver, TelegramLeaderJournalPathResolverDeps } from "./types.js";

export function createJournalPathResolver(
  paths: Paths,
  deps: TelegramLeaderJournalPathResolverDeps,
): TelegramLeaderJournalPathResolver {
  const flatJournal = (profile?: string) => paths("resolveTelegramUpdateJournalPathForProfile")(profile);

  function newJournal(profile = deps.getProfileName()): string | undefined {
    const flat = flatJournal(profile);
    // A journal that an older release left at this path may still hold unanswered messages.
    if (existsSync(flat)) return flat;
    const session = deps.getSessionId();
    if (session === undefined) return undefined;
    return paths("resolveTelegramSessionPollingJournalPath")(session, undefined, profile);
  }

  return {
    createJournalPath: () => newJournal(),
    resolve(profile) {
      const inherited = deps.getNamedJournalPath();
      const isOurs = (path: string) =>
        paths("isTelegramSessionPollingJournalPath")(path) || path === flatJournal(profile);
      return inherited && isOurs(inherited) ? inherited : (newJournal(profile) ?? flatJournal(profile));
    },
  };
}

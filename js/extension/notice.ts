/** What to tell the user about the pi-telegram in this Pi: whether it runs on the addon, and what to do if not. */
import { isSwapWhole } from "../cli/installs/condition.js";
import type { Context } from "../cli/installs/context.js";
import type { Install } from "../cli/installs/install.js";
import { findLocalInstalls } from "../cli/installs/local.js";
import { isWanted, standingAttempt } from "../cli/installs/pending.js";
import { recordOf } from "../cli/installs/records.js";
import { ADVICE } from "../cli/report/advice.js";
import { choiceFor } from "../cli/swap/choice.js";
import { onDisk } from "./host.js";
import type { Level } from "./pi.js";
import { wasSwappedAtLastReload } from "./reload.js";

export interface Notice {
  level: Level;
  lines: string[];
  /** It is about this process alone, so it is said even if another Pi has said it. */
  isOfThisPi?: boolean;
}

/** What the automatic swap has just done, where the files do not show it. */
export interface News {
  /** The swap's files were written, or checked, after this Pi loaded the host. */
  isRenewed?: boolean;
  /** Why the swap could not be tried or recorded. */
  failure?: string;
}

const NAME = "pi-telegram-native";
export const REQUIRE_UNMET = "PI_TELEGRAM_NATIVE is require, but pi-telegram is running without the addon.";

function whyNotSwapped(context: Context, host: Install, { failure }: News): Notice {
  const opening = `${NAME} has not swapped pi-telegram ${host.version}, so Pi runs the original.`;
  const swap = context.command("swap", host.root);
  if (recordOf(context, host).wish === "restore") {
    return { level: "info", lines: [opening, `You restored it. To use the addon again, run ${swap}`] };
  }
  const attempt = standingAttempt(context, host);
  const reason = failure ?? attempt?.reason;
  if (reason === undefined) {
    const isKept = findLocalInstalls(context).some(
      (each) => each.root === host.root && isWanted(context, each),
    );
    const why = isKept
      ? "It is being swapped, or will be when Pi next starts."
      : "Only an install that Pi manages, or one that you have swapped, is swapped for you.";
    return { level: "info", lines: [opening, why, `To swap it now, run ${swap}`] };
  }
  const next =
    attempt?.result === "refused"
      ? `It is judged again when pi-telegram or ${NAME} changes.`
      : `It is tried again when Pi next starts, or now with ${swap}`;
  return { level: "warning", lines: [opening, reason, next] };
}

function whyOnOriginal(context: Context, host: Install, news: News): Notice {
  if (!isSwapWhole(host)) return whyNotSwapped(context, host, news);
  const choice = choiceFor(host.root);
  const opening = `${NAME} has swapped pi-telegram ${host.version}`;
  const warn = (...lines: string[]): Notice => ({ level: "warning", lines, isOfThisPi: true });
  if (choice?.state === "failed" && !news.isRenewed) {
    const next = `/reload tries again. If that fails too, run ${context.command("doctor")}`;
    return warn(`${opening}, but the addon did not load: ${choice.problem}`, next);
  }
  if (choice === undefined && !news.isRenewed && wasSwappedAtLastReload(host)) {
    return warn(`${opening}, but this Pi has kept the original.`, ...ADVICE.restart);
  }
  return warn(`${opening}. The addon will be active after /reload.`, ...ADVICE.reload);
}

export function noticeFor(context: Context, host: Install | undefined, news: News = {}): Notice {
  const mode = process.env.PI_TELEGRAM_NATIVE;
  if (mode === "off") return { level: "info", lines: [`${NAME} is off, because PI_TELEGRAM_NATIVE=off.`] };
  if (!host)
    return { level: "info", lines: [`${NAME} has nothing to do: this Pi has not loaded pi-telegram.`] };
  const choice = choiceFor(host.root);
  if (choice?.state === "active") {
    const active = `${NAME} ${choice.addonVersion} is active in pi-telegram ${host.version}.`;
    return { level: "info", lines: [`${active} ${context.command()} shows its status.`] };
  }
  const notice = whyOnOriginal(context, onDisk(host), news);
  if (mode !== "require") return notice;
  return { level: "error", lines: [REQUIRE_UNMET, ...notice.lines], isOfThisPi: true };
}

/** What happens unasked in each session: swap what needs it, and say how this Pi stands. */
import type { Install } from "../cli/installs/install.js";
import { hasPendingWork } from "../cli/installs/pending.js";
import { choiceFor } from "../cli/swap/choice.js";
import { messageOf } from "../errors.js";
import { type News, noticeFor, REQUIRE_UNMET } from "./notice.js";
import { contextOf, type Place } from "./place.js";
import type { Session } from "./session.js";
import { tellOnce } from "./told.js";

async function swapInBackground(place: Place, host: Install | undefined): Promise<News> {
  try {
    const { runTask } = await import("./background.js");
    const outcomes = await runTask({ name: "pending", place, options: {} });
    const outcome = outcomes.find(({ install }) => install.root === host?.root);
    return {
      isRenewed: outcome?.result === "swapped" || outcome?.result === "already-swapped",
      failure: outcome?.reason,
    };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

export async function keepSwapped(session: Session, host: Install | undefined): Promise<void> {
  const context = contextOf(session.place);
  let news: News = {};
  if (hasPendingWork(context)) {
    // A short run ends before the swap does, and must not get away without its error.
    if (process.env.PI_TELEGRAM_NATIVE === "require" && host && choiceFor(host.root)?.state !== "active") {
      session.show("error", [REQUIRE_UNMET]);
    }
    news = await swapInBackground(session.place, host);
  }
  if (session.isOpen) tellOnce(session, host?.root ?? session.place.agent, noticeFor(context, host, news));
}

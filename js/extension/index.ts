/** The Pi extension. This bundle loads at every start of Pi, so the heavy work is in `task-main.ts`. */
import type { Install } from "../cli/installs/install.js";
import { messageOf } from "../errors.js";
import { complete, handleCommand } from "./command.js";
import { findLoadedHost, onDisk } from "./host.js";
import { keepSwapped } from "./keep-swapped.js";
import type { Pi } from "./pi.js";
import { COMMAND } from "./place.js";
import { prepareReload } from "./reload.js";
import { Session } from "./session.js";

/** Lets Pi finish starting. After a reload, its own "Reloaded" line would replace a notice that came first. */
const QUIET_MS = 500;

/** Pi calls this for each session, and again at each reload. It reports what a handler throws, and goes on. */
export function register(pi: Pi): void {
  const mode = process.env.PI_TELEGRAM_NATIVE;
  let session: Session | undefined;
  let host: Install | undefined;
  let timer: NodeJS.Timeout | undefined;

  function endSession(): void {
    clearTimeout(timer);
    session?.end();
  }

  pi.on("session_start", (_event, ctx) => {
    endSession();
    const started = (session = new Session(ctx));
    host = findLoadedHost(pi);
    if (mode === "off") return;
    const check = () =>
      keepSwapped(started, host).catch((error) =>
        started.show(mode === "require" ? "error" : "warning", [`pi-telegram-native: ${messageOf(error)}`]),
      );
    if (mode === "require" || !started.hasUI) void check();
    else timer = setTimeout(check, QUIET_MS).unref();
  });

  pi.on("session_shutdown", ({ reason }) => {
    endSession();
    if (reason === "reload" && host && mode !== "off") prepareReload(onDisk(host));
  });

  pi.registerCommand(COMMAND, {
    description: "Show whether pi-telegram runs on the native addon, repair it, swap or restore",
    getArgumentCompletions: complete,
    handler: (text, ctx) => handleCommand(session ?? new Session(ctx), host, text.trim()),
  });
}

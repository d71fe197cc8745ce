// What Pi loads, and lists by this name. An extension that fails to load stops Pi from starting, so this
// file is committed as it runs, and turns a missing or broken build into a message.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** @param {import("./js/extension/pi.js").Pi} pi */
export default function piTelegramNative(pi) {
  try {
    const load = createRequire(import.meta.url);
    load("./dist/extension.cjs").register(pi);
  } catch (error) {
    const mode = process.env.PI_TELEGRAM_NATIVE;
    if (mode === "off") return;
    const folder = JSON.stringify(fileURLToPath(new URL(".", import.meta.url)));
    const message = [
      `pi-telegram-native cannot swap pi-telegram, because ${folder} is not built or is damaged.`,
      'If it is a clone, run "npm run build" there. If not, install it again. Then run /reload.',
      String(error).split("\n")[0],
    ].join("\n");
    pi.on("session_start", (_event, ctx) => {
      if (ctx.hasUI) ctx.ui.notify(message, mode === "require" ? "error" : "warning");
      else console.error(message);
    });
  }
}

// The entry points that make the small host a Pi extension. Its one command says whose locks it runs on.
const entry = (locks) => `
import { withTelegramFileTransaction } from "${locks}";
export default function (pi) {
  const who = String(withTelegramFileTransaction).includes("isAbandoned") ? "original" : "addon";
  pi.registerCommand("telegram-who", { handler: (_, ctx) => ctx.ui.notify("who: " + who, "info") });
}`;

export const HOST_ENTRIES = { "index.ts": entry("./lib/locks.ts"), "dist/index.js": entry("./lib/locks.js") };

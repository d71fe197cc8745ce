// Gives a Pi extension one session beside a host, and prints the first notice that follows the swap.
import { pathToFileURL } from "node:url";

const [entry, host] = process.argv.slice(2);
delete process.env.PI_TELEGRAM_NATIVE;
const deadline = setTimeout(() => process.exit(1), 200_000);
const ui = {
  notify(text) {
    console.log(text);
    clearTimeout(deadline);
  },
};
const ctx = { cwd: process.cwd(), hasUI: true, isProjectTrusted: () => false, ui };
const { default: factory } = await import(pathToFileURL(entry).href);
factory({
  on: (event, handler) => event === "session_start" && handler({ reason: "startup" }, ctx),
  registerCommand() {},
  getCommands: () => [{ name: "telegram-connect", source: "extension", sourceInfo: { path: host } }],
});

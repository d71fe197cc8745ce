// As much of Pi as the extension meets, in a process of its own: its loader, its sessions, and a context
// that throws once its session has ended. The test drives it by messages.
import { createJiti } from "jiti";

const { extensions, hasUI, isTrusted } = JSON.parse(process.argv[2]);
let session;
let choice;

function createContext(own) {
  const ui = {
    notify: (text, level) => hasUI && process.send({ notice: { level, text } }),
    async select(_title, options) {
      process.send({ offers: options });
      return options.find((option) => option.startsWith(choice));
    },
  };
  const members = { cwd: process.cwd(), hasUI, isProjectTrusted: () => isTrusted, ui };
  return new Proxy(members, { get: (_, name) => ifOpen(own, members[name]) });
}

function ifOpen(own, value) {
  if (!own.hasEnded) return value;
  process.send({ fault: "An ended session was used." });
  throw new Error("This extension ctx is stale");
}

async function emit(event, reason) {
  for (const [name, handler] of session.handlers) {
    if (name === event) await handler({ reason }, createContext(session));
  }
}

async function start(reason) {
  const own = (session = { handlers: [], commands: [] });
  for (const path of extensions) {
    const jiti = createJiti(import.meta.url, { moduleCache: false, fsCache: false });
    const factory = await jiti.import(path, { default: true });
    await factory({
      on: (event, handler) => own.handlers.push([event, handler]),
      registerCommand: (name, command) =>
        own.commands.push({ ...command, name, source: "extension", sourceInfo: { path } }),
      getCommands: () => ifOpen(own, own.commands),
    });
  }
  await emit("session_start", reason);
}

async function end(reason) {
  await emit("session_shutdown", reason);
  session.hasEnded = true;
}

const ACTIONS = {
  start: () => start("startup"),
  end: () => end("quit"),
  reload: () => end("reload").then(() => start("reload")),
  async type(line, choose) {
    const [, name, rest] = /^\/(\S+) ?(.*)$/s.exec(line);
    choice = choose ?? "Do nothing";
    await session.commands.find((command) => command.name === name).handler(rest, createContext(session));
  },
};

process.on("message", async ([action, ...args]) => {
  await ACTIONS[action](...args);
  process.send({ isDone: true });
});

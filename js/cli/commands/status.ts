import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../command.js";
import { agentFolders } from "../installs/agent.js";
import { loadInspector } from "../report/inspector.js";
import { reportInstalls } from "../report/installs.js";
import { formatStatus, type Status } from "../report/tables.js";
import { clearScreen, print, printJson } from "../terminal.js";

const wording = { command: (...words: string[]) => ["pi-telegram-native", ...words].join(" ") };

const WATCH_INTERVAL_MS = 1000;

export const status: Command = {
  summary: "Show installs, leaders, guards and threads",
  description: [
    "Shows whether each install is swapped, and from the agent folder each profile's leader and threads",
    "and who holds each guard. It only reads, and needs no running Pi.",
  ],
  flags: {
    json: "Print JSON; with --watch, one line for each reading",
    watch: "Read again every second, until Ctrl-C",
  },

  async run({ directory, flags }) {
    const { inspect } = await loadInspector(wording);
    const isWatching = flags.has("watch");
    for (;;) {
      const reading: Status = { installs: reportInstalls(directory), agents: agentFolders().map(inspect) };
      if (flags.has("json")) printJson(reading, isWatching ? undefined : 2);
      else {
        if (isWatching && process.stdout.isTTY) clearScreen();
        print(formatStatus(reading, wording), isWatching ? "" : []);
      }
      if (!isWatching) return true;
      await sleep(WATCH_INTERVAL_MS);
    }
  },
};

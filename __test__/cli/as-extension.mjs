// The operations that Pi's extension calls, run as it runs them: in a process of their own, beside the library.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const PROGRAM = `
  import { swapPending } from "./index.ts";
  import { hasPendingWork } from "./installs/pending.ts";
  const context = { agentFolders: [process.argv[2]], isInsidePi: true, command: (...words) => words.join(" ") };
  const work = hasPendingWork(context) ? swapPending(context) : Promise.resolve("idle");
  work.then((outcomes) => console.log(JSON.stringify(outcomes)));`;

/** Each way to start gives "idle" if the cheap check finds nothing to do, and otherwise the outcomes. */
export function asExtension(box) {
  const outfile = join(box.usePackageCopy(), "start-of-pi.cjs");
  const resolveDir = fileURLToPath(new URL("../../js/cli", import.meta.url));
  buildSync({ stdin: { contents: PROGRAM, resolveDir }, outfile, bundle: true, platform: "node" });
  const args = [outfile, box.agent];
  return {
    start: (options) => JSON.parse(box.node(args, options).stdout),
    startAsync: async () => JSON.parse(await text(spawn(process.execPath, args).stdout)),
  };
}

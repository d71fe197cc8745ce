/** Has a host judged in a child process, whose home, agent folder and files are all in a temporary folder. */
import { mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../../errors.js";
import { runChild } from "../child.js";
import { tryLoading } from "../payload.js";
import { type Case, CASE_FILE, type Verdict, VERDICT_FILE } from "./protocol.js";

export async function askJudge(question: Case): Promise<Verdict> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "pi-telegram-native-")));
  const home = { HOME: folder, USERPROFILE: folder, PI_CODING_AGENT_DIR: folder };
  try {
    await writeFile(join(folder, CASE_FILE), JSON.stringify(question));
    await runChild([join(__dirname, "judge.cjs")], folder, { ...home, PI_TELEGRAM_NATIVE: "off" });
    return JSON.parse(await readFile(join(folder, VERDICT_FILE), "utf8"));
  } catch (cause) {
    // If the addon itself is to blame, this says so.
    await tryLoading();
    throw new Error(`The comparison with the addon did not finish: ${messageOf(cause)}`, { cause });
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

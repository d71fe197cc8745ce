/** Asks the addon about an agent folder, and puts its answer into words. */
import type { CopyReport, Finding, FolderReport } from "../../binding.js";
import { tryLoading } from "../swap/payload.js";
import { duration } from "../terminal.js";
import type { Inspector, Problem, Wording } from "./stored.js";
import { counted } from "./tables.js";

const whenAndWhere = ({ ageMs, path }: CopyReport) => `from ${duration(ageMs)} ago is kept in ${path}`;

function toProblem({ kind, path, copy, step, ...finding }: Finding, wording: Wording): Problem {
  const message = copy ? `${finding.message} A good copy ${whenAndWhere(copy)}` : finding.message;
  if (step.action === "manual") return { kind, path, message, nextStep: step.text, fixable: false };
  const run = `Run: ${wording.command("doctor", "--fix")}`;
  return { kind, path, message, nextStep: step.note ? `${run} (${step.note})` : run, fixable: true };
}

function whatWasChecked({ folder, stores, guards, kernelCutover }: FolderReport): string[] {
  const ofStores = stores.flatMap((store) => {
    const leaders = store.profiles.filter(({ leader }) => leader);
    const threads = store.profiles.flatMap((profile) => profile.threads);
    const counts = [counted(store.files, "file"), counted(leaders, "lease"), counted(threads, "thread")];
    const copies = store.earlierCopies.map((copy) => `An earlier copy ${whenAndWhere(copy)}`);
    return [`${store.folder}: ${counts.join(", ")}`, ...copies];
  });
  const others = [counted(guards, "guard"), "temporary files", "access to the files"];
  if (kernelCutover) others.push("the kernel cutover");
  if (stores.length === 0) others.unshift("no state files");
  return [...ofStores, `${folder}: ${others.join(", ")}`];
}

/** Loads the binary, which only `status` and `doctor` need in their own process. */
export async function loadInspector(wording: Wording): Promise<Inspector> {
  await tryLoading();
  const { native } = await import("../../addon.js");
  const { TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS: staleMs } = await import("../../locks/constants.js");
  return {
    inspect(folder) {
      const report = native.inspectAgentFolder(folder, staleMs);
      const { findings, ...facts } = report;
      const problems = findings.map((finding) => toProblem(finding, wording));
      return { ...facts, checked: whatWasChecked(report), problems };
    },
    repair: (folder) => native.repairAgentFolder(folder, staleMs),
  };
}

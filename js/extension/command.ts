/** The slash command. Its words are those of the command line. */
import { isSwapWhole } from "../cli/installs/condition.js";
import { resolveAsPi } from "../cli/installs/context.js";
import type { Install } from "../cli/installs/install.js";
import { messageOf } from "../errors.js";
import { onDisk } from "./host.js";
import { noticeFor } from "./notice.js";
import { COMMAND, contextOf } from "./place.js";
import type { Session } from "./session.js";
import type { Report, TaskName, TaskOptions } from "./tasks.js";

type Action = Exclude<TaskName, "pending">;

/** Each way to begin the command's text. A folder may follow. */
const FORMS: Record<string, [Action, TaskOptions]> = {
  status: ["status", {}],
  doctor: ["doctor", {}],
  "doctor --fix": ["doctor", { fix: true }],
  swap: ["swap", {}],
  "swap --dry-run": ["swap", { dryRun: true }],
  restore: ["restore", {}],
  "restore --dry-run": ["restore", { dryRun: true }],
};

const USAGE = [`Usage: /${COMMAND} [COMMAND [DIR]]`, `The commands are ${Object.keys(FORMS).join(", ")}.`];

export function complete(prefix: string): { value: string; label: string }[] {
  return Object.keys(FORMS).flatMap((form) => (form.startsWith(prefix) ? { value: form, label: form } : []));
}

/** No shell reads the text, so the folder is all the rest of it, spaces included. */
function parse(text: string, cwd: string): [Action, TaskOptions] | undefined {
  const [, name, before, rest, after] = /^(\S+)(\s+--\S+)?(.*?)(\s+--\S+)?$/s.exec(text)!;
  const form = [name, before, after].flatMap((word) => word?.trim() ?? []).join(" ");
  if (!Object.hasOwn(FORMS, form)) return undefined;
  const [action, options] = FORMS[form]!;
  const folder = rest!.trim().replace(/^(["'])(.*)\1$/s, "$2");
  return [action, { ...options, directory: folder ? resolveAsPi(folder, cwd) : undefined }];
}

async function run({ place }: Session, name: Action, options: TaskOptions = {}): Promise<Report> {
  try {
    const { runTask } = await import("./background.js");
    return await runTask({ name, place, options });
  } catch (error) {
    return { lines: [messageOf(error)], isWell: false };
  }
}

/** Pi replaces one plain notice with the next, so the parts are shown as one. */
function show(session: Session, ...reports: Report[]): void {
  const lines = reports.flatMap((report) => ["", ...report.lines]).slice(1);
  session.show(reports.every(({ isWell }) => isWell) ? "info" : "warning", lines);
}

function standing(session: Session, host: Install | undefined): Report {
  const { level, lines } = noticeFor(contextOf(session.place), host);
  return { lines, isWell: level === "info" };
}

async function overview(session: Session, host: Install | undefined): Promise<void> {
  const options = { directory: host?.root };
  const [status, doctor] = await Promise.all([
    run(session, "status", options),
    run(session, "doctor", options),
  ]);
  show(session, standing(session, host), status, doctor);

  const offers = new Map<string, [Action, TaskOptions]>();
  if (doctor.isFixable) offers.set("Repair the problems", ["doctor", { ...options, fix: true }]);
  if (host && isSwapWhole(onDisk(host))) offers.set("Restore the original pi-telegram", ["restore", options]);
  else if (host) offers.set("Swap the addon in", ["swap", options]);
  if (offers.size === 0 || !session.hasUI) return;
  // The first option is the one that a stray Enter picks.
  const chosen = offers.get(
    (await session.choose("pi-telegram-native", ["Do nothing", ...offers.keys()])) ?? "",
  );
  if (chosen) show(session, await run(session, ...chosen));
}

export async function handleCommand(
  session: Session,
  host: Install | undefined,
  text: string,
): Promise<void> {
  if (text === "") return overview(session, host);
  const request = parse(text, session.place.cwd);
  if (!request) return void session.show("error", USAGE);
  const report = await run(session, ...request);
  show(session, ...(request[0] === "status" ? [standing(session, host), report] : [report]));
}

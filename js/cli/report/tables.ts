/** `status` as text. */
import { relative } from "node:path";
import type { GuardReport, LeaderReport, RunningReport, StoreReport } from "../../binding.js";
import { duration, table } from "../terminal.js";
import type { InstallReport } from "./installs.js";
import type { AgentReport, Wording } from "./stored.js";

export interface Status {
  installs: InstallReport[];
  agents: AgentReport[];
}

const LAYOUTS = { owners: "owners.json and thread files", state: "version-2 state" };

const cell = (value: string | number | undefined) => String(value ?? "-");

const yesOrNo = (answer: boolean | undefined) => (answer === undefined ? "-" : answer ? "yes" : "no");

export function counted({ length }: unknown[], noun: string): string {
  return `${length} ${noun}${length === 1 ? "" : "s"}`;
}

function section(title: string, header: string[], rows: string[][]): string[] {
  return rows.length === 0 ? [`${title}: none`] : [title, ...table(header, rows)];
}

function conditionCell({ condition, supported, addonVersion }: InstallReport): string {
  if (condition === "swapped") return `swapped (addon ${addonVersion})`;
  const words = condition === "reverted" ? "reverted by an update" : condition;
  return supported ? words : `${words} (unsupported)`;
}

function leaderCells(leader: LeaderReport | undefined): string[] {
  if (!leader) return ["none", "-", "-", "-"];
  const { pid, alive, heartbeatAgeMs: age, cwd } = leader;
  const heartbeat = age === undefined ? "-" : `${duration(age)} ${age < 0 ? "ahead" : "ago"}`;
  return [`pid ${pid}`, yesOrNo(alive), heartbeat, cell(cwd)];
}

function storeSections({ layout, folder, profiles }: StoreReport): string[][] {
  const leaders = profiles.map(({ name, leader }) => [name, ...leaderCells(leader)]);
  const withoutAddon = profiles
    .filter(({ leader }) => leader?.alive && leader.addonVersion === undefined)
    .map(({ name }) => `  The leader of ${name} runs without the addon.`);
  const threads = profiles.flatMap((profile) =>
    profile.threads.map(({ slot, name, status, chatId, threadId, ownerAlive, owner }) =>
      [profile.name, slot, name, status, chatId, threadId, yesOrNo(ownerAlive), owner].map(cell),
    ),
  );
  const title = `Profiles in ${folder} (${LAYOUTS[layout]})`;
  return [
    [...section(title, ["PROFILE", "LEADER", "ALIVE", "HEARTBEAT", "CWD"], leaders), ...withoutAddon],
    section("Threads", ["PROFILE", "SLOT", "NAME", "STATUS", "CHAT", "THREAD", "ALIVE", "OWNER"], threads),
  ];
}

function runningRow({ pid, inOtherContainer, addonVersion, cwd }: RunningReport): string[] {
  return [inOtherContainer ? `${pid} (other container)` : `${pid}`, addonVersion, cell(cwd)];
}

function agentSections(report: AgentReport, wording: Wording): string[][] {
  const { folder, running, stores, guards, kernelCutover, problems } = report;
  const guardRow = ({ path, holder, pid, ageMs }: GuardReport) => [
    pid === undefined ? holder : `pid ${pid} (${holder})`,
    ageMs === undefined ? "-" : duration(ageMs),
    relative(folder, path),
  ];
  return [
    [`Agent folder: ${folder}`],
    section("Running with the addon", ["PID", "ADDON", "CWD"], running.map(runningRow)),
    ...(stores.length === 0 ? [["Profiles: none"]] : stores.flatMap(storeSections)),
    section("Guards", ["HOLDER", "HELD FOR", "PATH"], guards.map(guardRow)),
    kernelCutover ? ["Since its kernel cutover, pi-telegram locks the state itself."] : [],
    problems.length > 0 ? [`${counted(problems, "problem")}. Run: ${wording.command("doctor")}`] : [],
  ].filter((lines) => lines.length > 0);
}

export function formatStatus({ installs, agents }: Status, wording: Wording): string[] {
  const rows = installs.map((install) => [install.version, conditionCell(install), install.path]);
  const sections = [
    section("Installs", ["VERSION", "CONDITION", "PATH"], rows),
    ...(agents.length === 0
      ? [["Agent folder: none"]]
      : agents.flatMap((agent) => agentSections(agent, wording))),
  ];
  return sections.flatMap((lines) => ["", ...lines]).slice(1);
}

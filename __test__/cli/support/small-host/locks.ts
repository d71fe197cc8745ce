// A small lease on owners.json, written for these tests. It uses nothing of the addon, and keeps the rules of
// the generation "0.37" as far as a swap compares them. Tests plant changes in it by replacing lines.
// oxlint-disable typescript/no-explicit-any
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { resolveTelegramOwnersPath } from "./paths.ts";

export interface Entry {
  pid: number;
  [member: string]: unknown;
}

export const describeHost = (): string => "original";

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error: any) {
    return error.code === "EPERM";
  }
}

function readJson(path: string): any {
  try {
    return JSON.parse(fs.readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

function isAbandoned(guard: string): boolean {
  const [name, second] = fs.statSync(guard).isDirectory() ? fs.readdirSync(guard) : [];
  const owner = name && !second && readJson(join(guard, name));
  if (!owner) return false;
  const pid =
    name === `owner.${owner.generation}.json` ? owner.pid : /^owner\.reclaim\.(\d+)/.exec(name)?.[1];
  return pid !== undefined && !isRunning(Number(pid));
}

export function withTelegramFileTransaction<T>(guard: string, operation: () => T, _options: any = {}): T {
  fs.mkdirSync(dirname(guard), { recursive: true });
  if (fs.existsSync(guard) && !isAbandoned(guard)) {
    throw new Error(`Timed out acquiring Telegram lock transaction: ${guard}`);
  }
  fs.rmSync(guard, { recursive: true, force: true });
  fs.mkdirSync(guard, { mode: 0o700 });
  const owner = { pid: process.pid, acquiredAtMs: Date.now(), generation: randomUUID() };
  fs.writeFileSync(join(guard, `owner.${owner.generation}.json`), `${JSON.stringify(owner)}\n`, {
    mode: 0o600,
  });
  try {
    return operation();
  } finally {
    fs.rmSync(guard, { recursive: true });
  }
}

const IDENTITY = ["pid", "cwd", "instanceId", "leaderEpoch", "runtimeGeneration"];
const MEMBERS = "pid cwd instanceId heartbeatMs leaderEpoch runtimeGeneration busSocketPath busSecret".split(
  " ",
);

const isSame = (one: any, other: any) =>
  !!one && !!other && IDENTITY.every((name) => one[name] === other[name]);
const ifSet = (name: string, value: unknown) => (value ? { [name]: value } : {});

export function createTelegramLockRuntime(options: any = {}) {
  const { locksPath: path = resolveTelegramOwnersPath(), pid = process.pid, instanceId } = options;
  const { getNowMs = Date.now, isProcessAlive = isRunning, runtimeGeneration = Date.now() } = options;
  const key = (): string => options.key?.() || "default";
  const mintEpoch = () => options.mintLeaderEpoch?.() ?? randomUUID();
  let term: { key: string; entry: any } | undefined;

  function stored(): any {
    const found = readJson(path)?.[key()];
    return found?.pid === undefined
      ? undefined
      : Object.fromEntries(MEMBERS.map((name) => [name, found[name]]));
  }

  function getState(): any {
    const lock = stored();
    if (!lock) return { kind: "inactive" };
    if (lock.pid === pid) return { kind: "active-here", lock };
    const isStale = getNowMs() - lock.heartbeatMs > options.staleHeartbeatMs || !isProcessAlive(lock.pid);
    return { kind: isStale ? "stale" : "active-elsewhere", lock };
  }

  const holdsTerm = () => term?.key === key() && isSame(stored(), term.entry);

  /** A runtime with no term takes over an entry that it could have written. */
  function owns(context?: any): boolean {
    const entry = stored();
    const fits = Object.entries({ instanceId, runtimeGeneration }).every(
      ([name, own]) => (entry?.[name] ?? own) === own,
    );
    if (entry?.pid === pid && fits && (!entry.cwd || !context || entry.cwd === context.cwd)) {
      term ??= { key: key(), entry };
    }
    return holdsTerm();
  }

  function endTerm(): false {
    if (term?.key === key()) term = undefined;
    return false;
  }

  function transact<T>(change: (write: (entry?: object) => void) => T): T {
    return withTelegramFileTransaction(`${path}.transaction`, () => {
      const owners = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : {};
      if (Array.isArray(owners)) throw new Error(`Invalid Telegram owner store: ${path}`);
      return change((entry) => {
        const text = `${JSON.stringify({ ...owners, [key()]: entry }, null, 2)}\n`;
        fs.writeFileSync(`${path}.new`, text, { mode: 0o600 });
        fs.renameSync(`${path}.new`, path);
        term = entry && { key: key(), entry };
      });
    });
  }

  function mayReplace({ kind, lock }: any, cwd: string, { force, election, expectedOwner }: any): boolean {
    if (!lock) return true;
    if (kind === "stale") return !election || isSame(lock, expectedOwner);
    if (election || !force || !isSame(lock, expectedOwner)) return false;
    const isNewer = !!instanceId && runtimeGeneration > (lock.runtimeGeneration ?? -1);
    return kind === "active-elsewhere" || (isNewer && (lock.cwd ?? cwd) === cwd);
  }

  return {
    acquire: (context: any, request: any = {}) =>
      transact((write) => {
        const state = getState();
        if (owns(context)) return { ok: true, lock: state.lock, replacedStale: false };
        if (!mayReplace(state, context.cwd, request)) return { ok: false, lock: state.lock };
        const lock = {
          pid,
          cwd: context.cwd,
          ...(instanceId && {
            instanceId,
            heartbeatMs: getNowMs(),
            leaderEpoch: mintEpoch(),
            runtimeGeneration,
          }),
          ...ifSet("busSocketPath", options.busSocketPath),
          ...ifSet("busSecret", options.busSecret),
        };
        write(lock);
        return { ok: true, lock, replacedStale: state.kind === "stale" };
      }),
    refresh: (context?: any) =>
      transact((write) => {
        if (!owns(context)) return endTerm();
        if (!instanceId) return true;
        const { cwd, leaderEpoch, busSecret } = stored();
        write({
          pid,
          ...ifSet("cwd", cwd),
          instanceId,
          heartbeatMs: getNowMs(),
          leaderEpoch: leaderEpoch ?? mintEpoch(),
          runtimeGeneration,
          ...ifSet("busSocketPath", options.busSocketPath),
          busSecret: options.busSecret ?? busSecret,
        });
        return true;
      }),
    release: () =>
      transact((write) => {
        const state = getState();
        if (holdsTerm()) write(undefined);
        return state;
      }),
    commitIfOwned: (commit: () => void) => transact(() => (holdsTerm() ? (commit(), true) : endTerm())),
    owns,
    getState,
    getOwnedLeaderEpoch: () => (owns() ? stored().leaderEpoch : undefined),
    getStatusLabel(): string {
      const { kind, lock } = getState();
      const leader =
        lock && lock.pid !== pid ? ` (pid ${lock.pid}${lock.cwd ? `, cwd ${lock.cwd}` : ""})` : "";
      return kind.replace("-", " ") + leader;
    },
  };
}

/** Calls of `withTelegramFileTransaction`, on whatever an earlier holder may have left. */
import { join } from "node:path";
import { DEAD_PID, type Stage } from "./stage.js";

const MARKER_ID = "00000000-0000-4000-8000-000000000000";

/** A reclaim claims the guard, cannot remove it, and cannot give it back either. */
const NO_WAY_BACK = [undefined, "EIO", "EIO"];

/** The time is now, because the addon reclaims a guard from before this boot, whoever has its PID. */
const owner = (pid: unknown, generation = "g") =>
  JSON.stringify({ pid, acquiredAtMs: Date.now(), generation });

/** A guard is one file, given as its text, or a folder, given as its files. */
const FORMS = {
  absent: () => undefined,
  folder: (pid: unknown) => ({ "owner.g.json": owner(pid) }),
  file: (pid: unknown) => owner(pid),
  "half reclaimed": (pid: unknown) => ({ [`owner.reclaim.${pid}.${MARKER_ID}.json`]: owner(DEAD_PID) }),
  "empty folder": () => ({}),
  "empty file": () => "",
  "another token": (pid: unknown) => ({ "owner.g.json": owner(pid, "h") }),
  "two owners": (pid: unknown) => ({ "owner.g.json": owner(pid), "owner.h.json": owner(pid, "h") }),
  "unknown name": (pid: unknown) => ({ "owner.json": owner(pid) }),
  "cut short": () => ({ "owner.g.json": "{" }),
  "too long": (pid: unknown) => ({ "owner.g.json": owner(pid).padEnd(4097) }),
};
type Form = keyof typeof FORMS;

function plantGuard(stage: Stage, path: string, form: Form, pid: unknown, mode?: number): void {
  const content: Record<string, string> | string | undefined = FORMS[form](pid);
  if (typeof content !== "object") return stage.plant(path, content, mode);
  stage.plant(path, undefined);
  stage.plantFolder(path);
  for (const [name, text] of Object.entries(content)) stage.plant(join(path, name), text, mode);
}

function transact(stage: Stage, path: string, operation: () => unknown, options?: object): void {
  const known = {
    attempts: 2,
    retryDelayMs: 0,
    publishRename: undefined,
    recoveryRename: undefined,
    ...(stage.isSince("0.59") && { recoverAbandoned: undefined }),
    // The addon hands a call that has these to the original.
    ...(stage.isSince("0.59.3") && { kernel: undefined, requireLegacyBarrier: undefined }),
  };
  stage.call("withTelegramFileTransaction", () =>
    stage.locks.withTelegramFileTransaction(
      path,
      stage.callback("operation", () => (stage.noteGuard(), operation())),
      stage.options({ ...known, ...options }),
      stage.surplus(),
    ),
  );
}

const succeed = () => "done";
const fail = () => {
  throw "the operation failed";
};

/** Each form of guard, with a dead and with a live holder. */
export function everyGuard(stage: Stage): void {
  const path = stage.path("file.transaction");
  transact(stage, path, succeed);
  transact(stage, path, fail);
  for (const form of Object.keys(FORMS) as Form[]) {
    // Only pi-telegram's first releases made guards of one file.
    if (form === "file" && !stage.isThorough) continue;
    for (const pid of [DEAD_PID, process.ppid]) {
      plantGuard(stage, path, form, pid);
      if (stage.isSince("0.59")) transact(stage, path, succeed, { recoverAbandoned: false });
      transact(stage, path, succeed);
    }
  }
  plantGuard(stage, path, "folder", DEAD_PID, 0o644);
  transact(stage, path, succeed);
}

/** A guard and its two recovery guards in any forms, with renames that fail and a guard that is taken away. */
export function guardRecovery(stage: Stage): void {
  const { pick, oneIn } = stage.dice;
  const path = stage.path("file.transaction");
  const codes = (...all: string[]) => [0, 1, 2].map(() => pick(undefined, undefined, undefined, ...all));
  for (let round = 0; round < 8; round++) {
    for (const suffix of ["", ".recovery", ".recovery.migration"]) {
      // On a strict host, the addon may refuse an odd recovery guard at once where pi-telegram times out.
      const mayBeOdd = suffix === "" || !stage.isSince("0.59");
      const form =
        mayBeOdd && oneIn(4)
          ? pick(...(Object.keys(FORMS) as Form[]))
          : pick("absent", "folder", "folder", "file", "file", "half reclaimed");
      const oddPids = mayBeOdd ? [0, -1, 1.5, "7"] : [];
      const pid = oneIn(3) ? pick<unknown>(process.pid, process.ppid, ...oddPids) : DEAD_PID;
      plantGuard(stage, path + suffix, form, pid);
    }
    const removeGuard = () => stage.plant(path, undefined);
    const replaceGuard = () => plantGuard(stage, path, "folder", process.ppid);
    transact(stage, path, pick(succeed, succeed, fail, removeGuard, replaceGuard), {
      attempts: pick(0, 1, 2, 3),
      publishRename: stage.failingRename("publishRename", codes("EIO", "EEXIST")),
      recoveryRename: stage.failingRename(
        "recoveryRename",
        oneIn(6) ? [...NO_WAY_BACK] : codes("EIO", "ENOENT", "EBUSY"),
      ),
      ...(stage.isSince("0.59") && { recoverAbandoned: pick(undefined, undefined, true, false) }),
    });
  }
}

/** The reducers, options and damage that calls on the version-2 state are made with. */
import type { Stage, Untyped } from "./stage.js";

const BOUNDARIES = ["before-write", "after-write-before-rename", "after-rename"];

export const envelope = (profiles: unknown) => JSON.stringify({ version: 2, profiles });

export const DAMAGED_STATES = [
  "{",
  "[]",
  '{"version":1,"profiles":{}}',
  '{"version":2,"profiles":{},"other":1}',
  envelope([]),
  envelope({ default: 7 }),
  envelope({ default: { transport: 7 } }),
  envelope({ "": {} }),
  envelope({ default: { other: {} } }),
  ...[
    { other: 1 },
    { pid: 0 },
    { cwd: 1 },
    { heartbeatMs: -1 },
    { leaderEpoch: "" },
    { journalPath: "" },
  ].map((fault) => envelope({ default: { transport: { pid: 5_000_009, ...fault } } })),
  envelope({ work: { transport: { cwd: "/a" } } }),
];

export function anyReducer(stage: Stage): Untyped {
  const { pick, oneIn } = stage.dice;
  const value = pick<unknown>({ b: 1, a: ["é\ud83d", null] }, { a: [], gone: undefined }, 1e21, undefined);
  const outcome = oneIn(8) ? "throws" : pick("changes", "changes", "changes", "keeps");
  return stage.callback("reducer", (current) => {
    stage.noteGuard();
    if (outcome === "throws") throw "the reducer failed";
    return { value: outcome === "keeps" ? current : value, result: outcome };
  });
}

/** The hooks of a write. `onBoundary` is told of each step. */
export function anyHooks(stage: Stage, onBoundary?: (boundary: string) => void): object {
  const { pick, oneIn } = stage.dice;
  const failsAt = oneIn(10) ? pick(...BOUNDARIES) : undefined;
  return {
    onPublicationBoundary: stage.callback("onPublicationBoundary", (boundary) => {
      onBoundary?.(boundary);
      if (boundary === failsAt) throw "the boundary failed";
    }),
    publishRename: oneIn(8) ? stage.failingRename("publishRename", [pick("EIO", "ENOENT")]) : undefined,
  };
}

/** The members of a write's options, whose authority may be missing or end on the way. */
export function anyPublication(stage: Stage): object {
  const { pick, oneIn } = stage.dice;
  const endsAt = oneIn(4) ? pick("the start", ...BOUNDARIES) : undefined;
  let isCurrent = endsAt !== "the start";
  return {
    isCurrent: stage.query("isCurrent", () => isCurrent),
    ...anyHooks(stage, (boundary) => (isCurrent &&= boundary !== endsAt)),
  };
}

/** A transaction to inject, or none. One of the kinds takes no guard, so any that is seen then is the module's own. */
export function anyTransaction(stage: Stage): Untyped {
  const transact = stage.dice.pick(
    () => undefined,
    () => stage.locks.createTelegramRuntimeStateAccess(stage.folder).transact,
    () => (_path: string, operation: () => unknown) => {
      stage.plantFolder(stage.path("runtime"));
      return operation();
    },
  )();
  return transact && stage.callback("stateTransaction", transact);
}

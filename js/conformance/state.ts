/** Calls on the version-2 state. */
import { join } from "node:path";
import { anyPublication, anyReducer, anyTransaction, DAMAGED_STATES, envelope } from "./publication.js";
import type { Stage, Untyped } from "./stage.js";

const statePath = (stage: Stage) => stage.path("state.json");

function read(stage: Stage, path = statePath(stage)): void {
  stage.call("readTelegramRuntimeState", () => stage.locks.readTelegramRuntimeState(path, stage.surplus()));
}

function mutate(
  stage: Stage,
  [path, profile, section]: string[],
  reducer: Untyped,
  publication: object,
): void {
  const options = stage.options({
    onPublicationBoundary: undefined,
    publishRename: undefined,
    ...publication,
    ...(stage.isSince("0.59.3") && { stateTransaction: anyTransaction(stage) }),
  });
  stage.call("mutateTelegramRuntimeStateSection", () =>
    stage.locks.mutateTelegramRuntimeStateSection(path, profile, section, reducer, options, stage.surplus()),
  );
}

function reset(stage: Stage): void {
  const { pick, oneIn } = stage.dice;
  const rejected = pick("work", "nobody");
  const validate = stage.callback("validateProfile", (profile) => {
    stage.noteGuard();
    if (profile === rejected) throw "the profile is invalid";
  });
  let checksLeft = pick(Infinity, Infinity, Infinity, 0, 1);
  const assertCurrent = stage.query("assertCurrent", () => {
    if (checksLeft-- === 0) throw "the authority ended";
  });
  const rest = [
    oneIn(4) ? undefined : validate,
    ...(stage.isSince("0.59") ? [assertCurrent] : []),
    ...(stage.isSince("0.59.3") ? [anyTransaction(stage)] : []),
  ];
  stage.call("resetDamagedTelegramRuntimeState", () =>
    stage.locks.resetDamagedTelegramRuntimeState(statePath(stage), ...rest, stage.surplus()),
  );
}

const ALWAYS = { isCurrent: () => true };
const store = () => ({ value: {}, result: 1 });

/** Each kind of damage and of mistaken call. */
export function stateRefusals(stage: Stage): void {
  const path = statePath(stage);
  const place = [path, "default", "runtime"];
  for (const [text, mode] of [...DAMAGED_STATES.map((damaged) => [damaged]), [envelope({}), 0o644]]) {
    stage.plant(path, text as string, mode as number | undefined);
    read(stage);
    mutate(stage, place, store, ALWAYS);
    reset(stage);
  }
  stage.plant(path, undefined);
  read(stage, "state.json");
  for (const mistaken of [place.with(0, "state.json"), place.with(1, "a\n"), place.with(2, "other")]) {
    mutate(stage, mistaken, store, ALWAYS);
  }
  const nested = () => (mutate(stage, place, store, ALWAYS), store());
  const malformed = [null, { value: 1 }, { result: 1 }].map((outcome) => () => outcome);
  for (const reducer of [nested, async () => store(), ...malformed]) mutate(stage, place, reducer, ALWAYS);
}

export function stateChanges(stage: Stage): void {
  const { pick, oneIn } = stage.dice;
  for (let round = 0; round < 25; round++) {
    if (oneIn(5)) pick(read, reset)(stage);
    else {
      const place = [
        statePath(stage),
        pick("default", "work", "7"),
        pick("workspace", "admission", "runtime"),
      ];
      mutate(stage, place, anyReducer(stage), anyPublication(stage));
    }
  }
}

/** The transaction that the host injects, before a kernel cutover and after one has begun. */
export function stateAccess(stage: Stage): void {
  const path = statePath(stage);
  const operation = stage.callback("operation", () => (stage.noteGuard(), "done"));
  const access = stage.locks.createTelegramRuntimeStateAccess(stage.folder, stage.surplus());
  stage.noteMethods("createTelegramRuntimeStateAccess", access);
  for (const [name, transact] of [
    ["withTelegramRuntimeStateTransaction", stage.locks.withTelegramRuntimeStateTransaction],
    ["the state access's transact", access.transact],
  ]) {
    for (const target of [path, "state.json"]) {
      stage.call(name, () => transact(target, operation, undefined, stage.surplus()));
    }
  }
  stage.call("the state access's assertAuthority", () => access.assertAuthority(path, stage.surplus()));

  // The addon leaves the locking to the original once it sees this folder, which must still mark a cutover.
  stage.plantFolder(join(stage.folder, "telegram-kernel-cutover"));
  stage.call("the state access's transact", () => {
    try {
      access.transact(path, () => stage.noteUnknown("does not take telegram-kernel-cutover for a cutover"));
    } catch {
      // A cutover that is not complete admits nobody.
    }
  });
}

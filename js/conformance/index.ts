/**
 * Seeded calls that run on any locks module, pi-telegram's or the addon's, and give a transcript. A swap, the
 * tests with a real host and the replay of recorded answers all use them. They keep out the deliberate
 * differences of docs/differences.md, so two transcripts of one generation are to be equal.
 */
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { competition } from "./competition.js";
import { everyGuard, guardRecovery } from "./guard.js";
import { changesOfScope, defaultPlace, nearMisses, oneTerm } from "./lease.js";
import { type Aspect, isSince, type Observation, type Script, type Side, Stage } from "./stage.js";
import { stateAccess, stateChanges, stateRefusals } from "./state.js";

export interface Scene {
  /** It is also the seed. */
  name: string;
  play(stage: Stage): void;
}

/** The scenes, with the ones that tell generations apart first. `seeds` sets how many are random. */
export function scenesOf({ generation, isThorough }: Script, seeds = 24, firstSeed = 0): Scene[] {
  const seeded = (name: string, play: Scene["play"], count: number) =>
    Array.from({ length: Math.ceil(count) }, (_, index) => ({ name: `${name} ${firstSeed + index}`, play }));
  return [
    { name: "one term", play: oneTerm },
    { name: "default place", play: defaultPlace },
    { name: "every guard", play: everyGuard },
    ...(isSince(generation, "0.59.3") ? [{ name: "state access", play: stateAccess }] : []),
    ...(isSince(generation, "0.52")
      ? [
          { name: "state refusals", play: stateRefusals },
          { name: "changes of scope", play: changesOfScope },
          ...seeded("state changes", stateChanges, seeds / 8),
        ]
      : []),
    { name: "near misses", play: nearMisses },
    ...seeded("competition", competition, seeds),
    ...(isThorough ? seeded("guard recovery", guardRecovery, seeds / 2) : []),
  ];
}

/** Plays a scene in a new folder under `parent`, which must be a real path. The caller removes that. */
export function transcriptOf(
  side: Side,
  script: Script,
  { name, play }: Scene,
  parent: string,
): Observation[] {
  const stage = new Stage(side, script, name, mkdtempSync(join(parent, "agent-")));
  try {
    play(stage);
  } catch (error) {
    stage.transcript.push(["the module", "unknown", `cannot be called as expected: ${error}`]);
  }
  return stage.transcript;
}

const DEEDS: Record<Exclude<Aspect, "unknown">, string> = {
  answer: "answers differently",
  files: "writes differently",
  guard: "locks differently",
  callback: "calls back differently",
  methods: "gives other methods",
};

/** Both texts from shortly before the place where they part. */
function excerpts(theirs: string, ours: string): string {
  const parting = [...Array(theirs.length + 1).keys()].find((index) => theirs[index] !== ours[index]) ?? 0;
  const start = Math.max(0, parting - 50);
  const excerpt = (text: string) =>
    `${start > 0 ? "…" : ""}${text.slice(start, parting + 80)}${text.length > parting + 80 ? "…" : ""}`;
  return `pi-telegram has [${excerpt(theirs)}] and the addon [${excerpt(ours)}]`.replace(/\s+/gu, " ");
}

/** Names the first difference between an original's transcript and the addon's. */
export function describeDifference(theirs: Observation[], ours: Observation[]): string | undefined {
  const nothing: Observation = ["the module", "answer", "nothing more"];
  for (let index = 0; index < Math.max(theirs.length, ours.length); index++) {
    const [call, aspect, text] = theirs[index] ?? nothing;
    const [ourCall, ourAspect, ourText] = ours[index] ?? nothing;
    if (aspect === "unknown") return `${call} ${text}`;
    if (call === ourCall && aspect === ourAspect && text === ourText) continue;
    if (aspect !== "methods") return `${call} ${DEEDS[aspect]}: ${excerpts(text, ourText)}`;
    const onlyIn = (one: string, other: string) =>
      one
        .split(" ")
        .filter((name) => !other.split(" ").includes(name))
        .join(", ") || "none";
    return `${call} ${DEEDS[aspect]}. Only pi-telegram has: ${onlyIn(text, ourText)}. Only the addon has: ${onlyIn(ourText, text)}`;
  }
  return undefined;
}

/** Plays the scenes on the addon and on each original, by its file's name, up to the first difference. */
export function findDifference(
  originals: Record<string, object>,
  addon: object,
  script: Script,
  parent: string,
  scenes = scenesOf(script),
): string | undefined {
  for (const scene of scenes) {
    const ours = transcriptOf({ locks: addon, isAddon: true }, script, scene, parent);
    for (const [file, locks] of Object.entries(originals)) {
      const difference = describeDifference(
        transcriptOf({ locks, isAddon: false }, script, scene, parent),
        ours,
      );
      if (difference) return `In ${file}, ${difference} (in the scene "${scene.name}")`;
    }
  }
  return undefined;
}

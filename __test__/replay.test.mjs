import { bindTelegramLocks } from "pi-telegram-native/locks";
import { expect, test } from "vitest";
import { describeDifference } from "../js/conformance/index.ts";
import { GENERATIONS } from "../js/locks/generations.ts";
import { playRecordedScenes, readAnswers } from "./support/answers.mjs";
import { isWindows } from "./support/processes.mjs";

/** Without a paths port the addon uses the layout of 0.52. */
const OLD_PATHS = {
  resolveTelegramOwnersPath: () => `${process.env.PI_CODING_AGENT_DIR}/tmp/telegram/owners.json`,
};

// The answers were recorded on Linux, and have its modes and path separators.
test.skipIf(isWindows).for(Object.keys(GENERATIONS))(
  "the addon answers as pi-telegram %s did",
  (generation) => {
    const { transcripts: theirs } = readAnswers(generation);
    const paths = generation < "0.52" ? OLD_PATHS : undefined;
    const ours = playRecordedScenes(
      { locks: bindTelegramLocks({ generation, paths }), isAddon: true },
      generation,
    );

    expect(Object.keys(ours)).toEqual(Object.keys(theirs));
    for (const scene in theirs) expect(describeDifference(theirs[scene], ours[scene]), scene).toBeUndefined();
  },
);

/** What the calls must keep reaching, from the generation that has it first. Without it they would prove little. */
const REACHED = {
  0.28: [
    "replacedStale: true",
    "active elsewhere",
    "throws SyntaxError",
    "mintLeaderEpoch failed",
    "commit failed",
    "owners.json.transaction/owner.<uuid>.json",
    "Timed out",
    "AggregateError",
    "changed ownership",
  ],
  0.52: [
    "committed: true",
    "authority-changed",
    "publication-unknown",
    "Nested",
    "transport is malformed",
    "/own-journal",
  ],
  0.59: [
    "invalid-layout",
    "invalid-owner",
    "the authority ended",
    "a follower's registration scope answer true",
  ],
  "0.59.3": ["stateTransaction(", "no guard"],
};

test.for(Object.entries(REACHED))("the calls reach the rules of %s", ([generation, marks]) => {
  const text = Object.values(readAnswers(generation).transcripts).flat(2).join(" ");
  expect(marks.filter((mark) => !text.includes(mark))).toEqual([]);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { keepsItsSign } from "./threads/differences.mjs";
import { expectAlike, native, original } from "./threads/sides.mjs";
import * as any from "./threads/values.mjs";

const pick = fc.constantFrom;
const { maybe, shape, text } = any;
const few = (values) => fc.array(values, { maxLength: 4 });
const slot = any.mostly(pick(..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"), text);
const template = any.textOf(
  fc.oneof(pick("{slot}", "{threadName}", "{profileKey}", "{instanceId}", " "), text),
  4,
);
const apiId = fc.oneof(any.numberText, fc.double(), fc.integer(), pick(null, true, [7], {}, 7n));

const keyPart = fc.oneof(pick("profile", "cwd", "leader", "manual", "topic", "legacy", "work", ""), text);
const key = fc.oneof(
  fc.array(keyPart, { maxLength: 5 }).map((parts) => parts.join(":")),
  fc.array(keyPart, { maxLength: 4 }).map((parts) => ["profile", ...parts].join(":")),
  fc
    .array(any.numberText.filter(keepsItsSign), { maxLength: 3 })
    .map((parts) => ["topic", ...parts].join(":")),
);

const PHRASES = [
  "TOPIC_ID_INVALID",
  "TOPİC_İD_INVALID",
  "message ",
  "Thread ",
  "topic ",
  "not found",
  "deleted",
  "closed",
  "not a forum",
  "Forum ",
  "topics are disabled",
  "Threaded Mode",
  "method is available only for",
  "\ud83d",
];
const thrown = fc
  .tuple(any.textOf(pick(...PHRASES), 4), pick("error", "error", "error", "object", "text"))
  .map(([message, form]) => ({ error: new TypeError(message), object: { message }, text: message })[form]);

const follower = shape(
  { instanceId: any.instanceId, lastHeartbeatMs: any.time },
  {
    cwd: text,
    target: any.anyTarget,
    protocol: pick({ protocolVersion: 1, runtimeBuild: "b", capabilities: [] }),
  },
);
const pathParameters = [
  maybe(pick("/home/ü/.pi", "relative", "")),
  maybe(fc.oneof(pick("default", "../x"), text)),
];

/** Each function's parameters, and one answer that the random cases must come to. */
const HELPERS = {
  createTelegramThreadName: [
    /Instance /,
    shape({ seed: text }, { cwd: text, role: pick("leader", "follower"), peers: few(text), slot }),
  ],
  getTelegramStatePath: [/state\.[^/]+\.json/, ...pathParameters],
  getTelegramTopicTargetsPath: [/state\.json/, ...pathParameters],
  getTelegramThreadOwnerKey: [/profile:/, any.ownerOf(text, { telegramProfile: text })],
  getTelegramThreadOwnerFromProfileKey: [/pending-topic/, key],
  normalizeTelegramTopicTargetThreadName: [/Y{94}/, text],
  getTelegramTopicIdentityName: [/\\ud83d/, text],
  chooseTelegramThreadName: [
    /Zion/,
    shape(
      { slot: maybe(slot) },
      {
        entropy: fc.oneof(
          text,
          fc.double(),
          fc.nat().map((ms) => any.START_MS + ms),
        ),
        getRandom: any
          .mostly(
            fc.nat(100).map((it) => it / 100),
            fc.double(),
          )
          .map((draw) => () => draw),
      },
    ),
  ],
  getTelegramTopicThreadNameValidationError: [/it is a generic role/, text, maybe(slot)],
  isTelegramTopicThreadNameValidForSlot: [/true/, text, maybe(slot)],
  getTelegramTopicName: [
    /'Pi'/,
    shape({ instanceId: text, profileKey: text }, { threadName: text }),
    maybe(template),
    maybe(slot),
  ],
  getTelegramTopicTitleForThreadName: [/\{slot\}/, text, slot, maybe(template)],
  findCurrentTelegramInstanceThreadRecord: [
    /profileKey/,
    shape({ records: few(any.record), instanceId: any.instanceId }, { preferredTarget: any.anyTarget }),
  ],
  resolveTelegramInstanceThreadTarget: [
    /threadId/,
    shape({}, { followerTarget: any.anyTarget, leaderTarget: any.anyTarget, currentRecord: any.record }),
  ],
  listTelegramThreadStatusFollowers: [
    /status: 'active'/,
    shape({ followers: few(follower), records: few(any.record) }),
  ],
  listTelegramThreadStatusTargets: [/Brook/, few(any.record)],
  listTelegramThreadStatusReservations: [/reason/, few(any.reservation)],
  listTelegramThreadStatusObservations: [/observedAtMs/, few(any.observation)],
  getTelegramTargetFromApiBody: [
    /chatId: 31,/,
    any.mostly(shape({ chat_id: apiId, message_thread_id: apiId }), pick(null, undefined, "7", [], {})),
  ],
  isTelegramTopicTargetStaleError: [/true/, thrown],
  isTelegramTopicModeUnavailableError: [/true/, thrown],
};

test.for(Object.keys(HELPERS))("%s answers alike", (name) => {
  const [answer, ...parameters] = HELPERS[name];
  return expectAlike(
    fc.tuple(...parameters),
    { runs: 2000, covers: [answer] },
    (threads, transcript, values) => transcript.outcome("it", () => threads[name](...values)),
  );
});

test("every code point is white space on both sides or on neither", () => {
  const differing = [];
  for (let point = 0; point <= 0xffff; point++) {
    const name = `A${String.fromCodePoint(point)}b`;
    const [theirs, ours] = [original, native].map((threads) =>
      threads.normalizeTelegramTopicTargetThreadName(name),
    );
    if (theirs !== ours) differing.push(point.toString(16));
  }
  expect(differing).toEqual([]);
});

import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.mjs";
import { isDamagedCopy, mayBeGivenUp } from "./threads/differences.mjs";
import {
  expectAlike,
  expectSameLines,
  original,
  TelegramApiCommitUnknownError,
  transcribe,
  unlessNeedless,
} from "./threads/sides.mjs";
import * as any from "./threads/values.mjs";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: any.START_MS }));
afterEach(() => void vi.useRealTimers());

const pick = fc.constantFrom;

/** What a fault does to the call that it strikes. The last two change the lease and let the call through. */
const FAULTS = {
  error: () => Promise.reject(new Error("Bad Request: no")),
  text: () => Promise.reject("not an error"),
  gone: () => Promise.reject(new Error("Bad Request: message thread not found")),
  unknown: () => Promise.reject(new TelegramApiCommitUnknownError("createForumTopic", "reset")),
  empty: async () => ({}),
  nothing: async () => undefined,
  nullId: async () => ({ message_thread_id: null }),
  textId: async () => ({ message_thread_id: "9" }),
  newEpoch: (world) => void (world.epoch += 1),
  noEpoch: (world) => void (world.epoch = undefined),
};

const canStrike = (kind, canFail) => canFail || kind.endsWith("Epoch");

/** A host that notes every call but for the reads of its store. Bot API calls, persists and epoch reads are counted, and can be struck. */
function host(threads, transcript, { faults, hasEpoch = true, hasClock = true, draw, isFenced }) {
  const world = { epoch: 1, canFail: [], nextThreadId: 100, nowMs: any.START_MS };
  const path = join(transcript.folder, "state.json");
  const getNowMs = () => (transcript.note("clock"), ++world.nowMs);
  const strike = (canFail) => {
    const { kind } = faults.find(({ at }) => at === world.canFail.length) ?? {};
    world.canFail.push(canFail);
    return kind && canStrike(kind, canFail) ? FAULTS[kind](world) : undefined;
  };
  const commitPersist = unlessNeedless(
    () => path,
    (commit) => world.epoch !== undefined && (commit(), true),
  );
  const open = () =>
    threads.createTelegramTopicTargetStore({
      path,
      getNowMs: () => world.nowMs,
      ...(isFenced && { commitPersist }),
    });
  let real = open();
  // Only the addon forgets an attempt whose first persist fails. That is done for both sides here, unnoted.
  let unsavedAttempt;
  async function persist() {
    try {
      await (strike(true) || real.persist());
      unsavedAttempt = undefined;
    } catch (error) {
      if (unsavedAttempt) real.removePendingProvision(unsavedAttempt);
      throw error;
    }
  }
  const watched =
    (method) =>
    (...parameters) => {
      const [first] = parameters;
      if (method === "upsertPendingProvision" && !first.target && !first.status) unsavedAttempt = first.id;
      if (method === "removePendingProvision" && first === unsavedAttempt) return false;
      if (!/^(list|get)/.test(method)) transcript.note(`store.${method}`, ...parameters);
      return method === "persist" ? persist() : real[method](...parameters);
    };
  const deps = {
    store: new Proxy({}, { get: (_, method) => watched(method) }),
    async callApi(...parameters) {
      transcript.note("callApi", ...parameters);
      return strike(true) ?? { message_thread_id: world.nextThreadId++ };
    },
    getNowMs: hasClock ? getNowMs : undefined,
    getRandom: draw === undefined ? undefined : () => (transcript.note("random"), draw),
    getCurrentLeaderEpoch: hasEpoch
      ? () => (transcript.note("epoch"), strike(false), world.epoch)
      : undefined,
  };
  const actions = {
    edit: (method, value) => void ((unsavedAttempt = undefined), real[method](value)),
    provision: (request, settings) =>
      threads.createTelegramTopicTargetProvisioner({ ...deps, topicChatId: 5, ...settings })(request),
    rename: (request, settings) =>
      threads.createTelegramTopicTargetRenamer({ ...deps, ...settings })(request),
    lead: ({ isPaired = true, ...leader }) =>
      threads.provisionOwnBusTopic({
        ...deps,
        ...leader,
        getAllowedUserId: () => (isPaired ? 5 : undefined),
        getThreadReconciliationMachineState: () => void transcript.note("machine"),
        recordThreadReconciliationPlan: (plan) => transcript.note("plan", plan),
        recordEvent: (...parameters) => transcript.note("event", ...parameters),
      }),
    handOff: (handoff) => original.setTelegramLeaderSessionHandoff({ pid: process.pid, ...handoff }),
    restart() {
      world.epoch ??= 7;
      real = open();
      return real.load();
    },
  };
  return { actions, world, list: () => [real.list(), real.listPendingProvisions(), real.getBotState()] };
}

/** Returns, for each counted call, whether it can fail. */
async function play(threads, transcript, [settings, ...sequences]) {
  original.setTelegramLeaderSessionHandoff(undefined);
  const { actions, world, list } = host(threads, transcript, settings);
  for (const [kind, ...parameters] of [["restart"], ...sequences.flat()]) {
    const provisions = kind === "provision" || kind === "lead";
    if (provisions && list()[1].some((attempt) => mayBeGivenUp(attempt, world))) continue;
    await transcript.outcome(kind, () => actions[kind](...parameters));
    transcript.note("left", list(), original.getTelegramLeaderSessionHandoff());
    transcript.files(isDamagedCopy);
  }
  return world.canFail;
}

const step = (kind, ...parameters) => fc.tuple(fc.constant(kind), ...parameters);
const topicNameTemplate = pick("{slot} {threadName}", "{profileKey}/{instanceId}", "");
const edit = fc.oneof(
  { weight: 5, arbitrary: step("edit", pick("upsert"), any.record) },
  step(
    "edit",
    pick("upsert"),
    any.record.map((it) => ({ ...it, status: "pending", instanceId: undefined })),
  ),
  step("edit", pick("reserveThread"), any.reservation),
  step("edit", pick("upsertPendingProvision"), any.provision),
  step("edit", pick("setBotState"), any.botState),
  step(
    "handOff",
    any.shape(
      {
        instanceId: any.instanceId,
        createdAtMs: any.time,
        profileKey: pick("cwd:/a", "cwd:/b"),
        target: any.target,
      },
      { slot: any.slot, threadName: any.name },
    ),
  ),
);
const request = any.shape(
  { instanceId: any.instanceId, profileKey: any.profileKey },
  { owner: any.owner, threadName: any.name, preferredSlot: any.slot },
);
const action = fc.oneof(
  {
    weight: 3,
    arbitrary: step(
      "provision",
      request,
      any.shape({}, { topicNameTemplate, claimPendingTargets: fc.boolean() }),
    ),
  },
  {
    weight: 3,
    arbitrary: step(
      "lead",
      any.shape({
        instanceId: any.instanceId,
        cwd: any.maybe(pick("/a", "/b")),
        isPaired: any.mostly(pick(true), pick(false)),
      }),
    ),
  },
  step(
    "rename",
    any.shape({ target: any.target, threadName: any.name }, { slot: any.slot }),
    any.shape({}, { topicNameTemplate }),
  ),
  step("restart"),
  edit,
);
const settings = fc.record({
  faults: fc.array(fc.record({ at: fc.nat(40), kind: pick(...Object.keys(FAULTS)) }), { maxLength: 4 }),
  hasEpoch: any.mostly(pick(true), pick(false)),
  hasClock: any.mostly(pick(true), pick(false)),
  draw: any.maybe(pick(0, 0.5, 0.99)),
  isFenced: fc.boolean(),
});

test("random provisions, renames and elections make the same calls, events and files", () =>
  expectAlike(
    fc.tuple(settings, fc.array(edit, { maxLength: 7 }), fc.array(action, { minLength: 1, maxLength: 5 })),
    {
      runs: 400,
      covers: [
        /^callApi.*editForumTopic/,
        /^callApi.*deleteForumTopic/,
        /^event.*same-profile-preserve/,
        /^event.*same-process-preserve/,
        /^event.*handoff-restore/,
        /^provision throws.*remains/,
        /^store.recordPendingProvisionTargetRecovery/,
      ],
    },
    play,
  ));

const target = (threadId) => ({ chatId: 5, threadId });
const times = { createdAtMs: 1, updatedAtMs: 1 };
const follow = ["provision", { instanceId: "33:f", profileKey: "manual:f" }, {}];
const lead = ["lead", { instanceId: "22:a", cwd: "/a" }];
const STORIES = {
  "a follower's first topic": [follow, follow, ["restart"], follow],
  "a rename": [follow, ["rename", { target: target(100), threadName: "Brook", slot: "B" }, {}]],
  "a leader after a stranger": [
    [
      "edit",
      "upsert",
      { profileKey: "cwd:/b", target: target(1), status: "active", instanceId: "11:a", ...times },
    ],
    ["edit", "reserveThread", { target: target(2), slot: "B", reason: "probe", ...times }],
    lead,
    ["restart"],
    lead,
  ],
  "a leader with a hand-off": [
    ["handOff", { instanceId: "22:z", createdAtMs: any.START_MS, profileKey: "cwd:/a", target: target(3) }],
    lead,
    lead,
  ],
};

test.for(Object.keys(STORIES))("%s goes alike with each fault at each step", async (story) => {
  const folder = scratchFolder();
  const endings = new Set();
  let calls;
  const tell = (faults) =>
    transcribe(folder, async (threads, transcript) => {
      const made = await play(threads, transcript, [{ faults, isFenced: true }, STORIES[story]]);
      calls ??= made;
    });
  expectSameLines(await tell([]));
  for (const [at, canFail] of calls.entries()) {
    for (const kind of Object.keys(FAULTS).filter((it) => canStrike(it, canFail))) {
      const sides = await tell([{ at, kind }]);
      expectSameLines(sides);
      sides.ours.filter((line) => / throws /.test(line)).forEach((line) => endings.add(line));
    }
  }
  expect(endings.size).toBeGreaterThan(5);
});

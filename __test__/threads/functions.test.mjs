import { createRequire } from "node:module";
import { join } from "node:path";
import * as root from "pi-telegram-native";
import * as threads from "pi-telegram-native/threads";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../support/scratch.mjs";
import { follower, reservation, target } from "./support/files.mjs";

const require = createRequire(import.meta.url);

const FUNCTIONS = `
  chooseTelegramThreadName createTelegramThreadName createTelegramTopicTargetProvisioner
  createTelegramTopicTargetRenamer createTelegramTopicTargetStore findCurrentTelegramInstanceThreadRecord
  getTelegramStatePath getTelegramTargetFromApiBody getTelegramThreadOwnerFromProfileKey
  getTelegramThreadOwnerKey getTelegramTopicIdentityName getTelegramTopicName getTelegramTopicTargetsPath
  getTelegramTopicThreadNameValidationError getTelegramTopicTitleForThreadName
  isTelegramTopicModeUnavailableError isTelegramTopicTargetStaleError isTelegramTopicThreadNameValidForSlot
  listTelegramThreadStatusFollowers listTelegramThreadStatusObservations listTelegramThreadStatusReservations
  listTelegramThreadStatusTargets normalizeTelegramTopicTargetThreadName provisionOwnBusTopic
  resolveTelegramInstanceThreadTarget`.match(/\w+/g);

describe("the 25 functions", () => {
  test.for([...FUNCTIONS, "bindTelegramThreads"])("%s is one function by every route", (name) => {
    const routes = [root, require("pi-telegram-native"), require("pi-telegram-native/threads")];
    expect(threads[name]).toBeTypeOf("function");
    for (const route of routes) expect(route[name]).toBe(threads[name]);
  });

  test("are all that the module and a binding have", () => {
    expect(Object.keys(threads.bindTelegramThreads()).sort()).toEqual(FUNCTIONS);
    expect(Object.keys(threads).sort()).toEqual(["bindTelegramThreads", ...FUNCTIONS]);
  });
});

describe.for(["getTelegramStatePath", "getTelegramTopicTargetsPath"])("%s", (name) => {
  test("is apart from the version-2 state, follows the agent folder and keeps a profile's name inside it", () => {
    const agentDir = scratchFolder();
    vi.stubEnv("PI_CODING_AGENT_DIR", agentDir);
    onTestFinished(() => void vi.unstubAllEnvs());
    const folder = join(agentDir, "tmp", "telegram");
    expect(threads[name]()).toBe(join(folder, "state.json"));
    expect(threads[name](agentDir, "default")).toBe(join(folder, "state.json"));
    expect(threads[name](agentDir, "../my work")).toBe(join(folder, "state..._my_work.json"));
  });

  test("uses the paths of its own binding", () => {
    const bind = (home) =>
      threads.bindTelegramThreads({
        paths: {
          resolveAgentDir: () => home,
          resolveTelegramProfileTempFilePath: (...parts) => parts.join(),
        },
      });
    const answers = [bind("one"), bind("two")].map((bound) => bound[name](undefined, "work"));
    expect(answers).toEqual(["state,json,one,work", "state,json,two,work"]);
  });
});

describe("owner keys", () => {
  test.for([
    ["cwd:C:\\a:b", { kind: "leader", cwd: "C:\\a:b" }],
    ["leader:1:a", { kind: "leader", instanceId: "1:a" }],
    ["manual:\ud83d", { kind: "manual-follower", instanceId: "\ud83d" }],
    ["profile:work:cwd:/a", { kind: "leader", cwd: "/a", telegramProfile: "work" }],
    ["profile:work:manual:1:a", { kind: "manual-follower", instanceId: "1:a", telegramProfile: "work" }],
    ["topic:-100:1e+21", { kind: "pending-topic", chatId: -100, threadId: 1e21 }],
  ])("%s and its owner give each other", ([key, owner]) => {
    expect(threads.getTelegramThreadOwnerKey(owner)).toBe(key);
    expect(threads.getTelegramThreadOwnerFromProfileKey(key)).toStrictEqual(owner);
  });

  test.for(["", "topic:1:1.5", "profile:work:topic:1:2"])("%j is a legacy owner's", (key) => {
    const owner = threads.getTelegramThreadOwnerFromProfileKey(key);
    expect([owner, threads.getTelegramThreadOwnerKey(owner)]).toEqual([
      { kind: "legacy", key },
      `legacy:${key}`,
    ]);
  });
});

const request = { instanceId: "1:a", profileKey: "cwd:/a" };
const long = (length) => "x".repeat(length);
const gone = new Error("Bad Request: message THREAD not found");
const noForum = new Error("Bad Request: the chat is not a forum");

test.for([
  ["normalizeTelegramTopicTargetThreadName", ["\ufeff a\u3000\n b\u0085"], "a b\u0085"],
  ["normalizeTelegramTopicTargetThreadName", [`${long(95)}😀`], `${long(95)}\ud83d`],
  ["normalizeTelegramTopicTargetThreadName", [`${long(95)} y`], `${long(95)} `],
  ["getTelegramTopicIdentityName", [`${long(95)} y`], long(95)],
  [
    "createTelegramThreadName",
    [{ seed: "s", cwd: "/srv/my+äpp/", role: "leader", slot: "B" }],
    "Thread B my äpp Leader",
  ],
  ["createTelegramThreadName", [{ seed: "s", cwd: "/", peers: ["b", "a"] }], "Instance 1c5c"],
  ["chooseTelegramThreadName", [{ slot: "Z", getRandom: () => 1 }], "Zion"],
  ["chooseTelegramThreadName", [{ slot: "B", entropy: 1000 }], "Beacon"],
  ["chooseTelegramThreadName", [{ slot: "B", entropy: "😀" }], "Bison"],
  ["chooseTelegramThreadName", [{ slot: "b" }], undefined],
  ["isTelegramTopicThreadNameValidForSlot", [" Cedar ", "A"], true],
  ["isTelegramTopicThreadNameValidForSlot", ["Cédar", "C"], false],
  ["getTelegramTopicName", [request, undefined, "B"], "B"],
  ["getTelegramTopicName", [request, " "], "Pi"],
  ["getTelegramTopicName", [request, "{threadName} {instanceId} {slot}"], "cwd:/a 1:a {slot}"],
  ["getTelegramTopicName", [{ ...request, threadName: "$$ $` $'" }, "<{threadName}>"], "<$ < >>"],
  ["getTelegramTopicTitleForThreadName", [long(200), "B"], long(128)],
  ["getTelegramTopicTitleForThreadName", [" ", "B", "{slot} {threadName}"], "B Pi"],
  [
    "getTelegramTargetFromApiBody",
    [{ chat_id: " -100 ", message_thread_id: "0x10" }],
    { chatId: -100, threadId: 16 },
  ],
  ["getTelegramTargetFromApiBody", [{ chat_id: 1, message_thread_id: " " }], undefined],
  ["getTelegramTargetFromApiBody", [{ chat_id: 1.5, message_thread_id: 1 }], undefined],
  ["getTelegramTargetFromApiBody", [null], undefined],
  ["isTelegramTopicTargetStaleError", [gone], true],
  ["isTelegramTopicTargetStaleError", [noForum], false],
  ["isTelegramTopicTargetStaleError", [{ message: gone.message }], false],
  ["isTelegramTopicModeUnavailableError", [noForum], true],
  ["isTelegramTopicModeUnavailableError", [gone], false],
])("%s answers case %#", ([name, parameters, expected]) => {
  expect(threads[name](...parameters)).toStrictEqual(expected);
});

test.for([
  [" ", "it is empty after trimming; it does not start with an uppercase Latin letter"],
  ["Two words", "it contains spaces; it contains characters outside Latin A-Z letters"],
  ["LEADER", "it is a generic role label"],
  ["B", "it is only a bare slot letter"],
])("the name %j is invalid, for all of its reasons", ([name, reasons]) => {
  expect(threads.getTelegramTopicThreadNameValidationError(name, "B")).toContain(
    `instance name: ${reasons}. Use`,
  );
});

test.for([
  "normalizeTelegramTopicTargetThreadName",
  "getTelegramTopicIdentityName",
  "getTelegramTopicThreadNameValidationError",
  "getTelegramTopicTitleForThreadName",
  "getTelegramTopicName",
  "getTelegramThreadOwnerKey",
  "getTelegramThreadOwnerFromProfileKey",
  "createTelegramThreadName",
  "chooseTelegramThreadName",
  "listTelegramThreadStatusTargets",
])("%s throws a TypeError for a missing argument", (name) => {
  for (const missing of [undefined, null]) expect(() => threads[name](missing)).toThrow(TypeError);
});

describe("finding an instance's thread", () => {
  const records = [follower(1, { status: "starting" }), follower(2)];

  test("prefers a target to the instance's active record, and returns the caller's own object", () => {
    const find = (instanceId, preferredTarget) =>
      threads.findCurrentTelegramInstanceThreadRecord({ records, instanceId, preferredTarget });
    expect(find("inst-2", target(1))).toBe(records[0]);
    expect(find("inst-2", target(9))).toBe(records[1]);
    expect(find("inst-1")).toBeUndefined();
  });

  test("goes by the follower, the record and the leader, in that order", () => {
    const resolve = threads.resolveTelegramInstanceThreadTarget;
    const [leaderTarget, currentRecord] = [target(3), records[1]];
    expect(resolve({ followerTarget: target(1), currentRecord, leaderTarget })).toEqual(target(1));
    expect(resolve({ followerTarget: { chatId: 1 }, currentRecord, leaderTarget })).toEqual(target(2));
    expect(resolve({ leaderTarget })).toEqual(target(3));
    expect(resolve({ leaderTarget: { chatId: 1 } })).toBeUndefined();
  });
});

describe("status rows", () => {
  const records = [
    follower(1, { slot: "B", threadName: "Brook" }),
    follower(2, { slot: "C", threadName: "?" }),
  ];

  test("show a ready-made name in place of an invalid one", () => {
    expect(threads.listTelegramThreadStatusTargets(records)).toEqual([
      { instanceId: "inst-1", status: "active", target: target(1), slot: "B", threadName: "Brook" },
      { instanceId: "inst-2", status: "active", target: target(2), slot: "C", threadName: "Coral" },
    ]);
  });

  test("join each follower to its thread", () => {
    const followers = [
      { instanceId: "a", lastHeartbeatMs: 1, target: target(1) },
      { instanceId: "b", lastHeartbeatMs: 2 },
    ];
    expect(threads.listTelegramThreadStatusFollowers({ followers, records })).toEqual([
      { ...followers[0], slot: "B", threadName: "Brook", status: "active" },
      followers[1],
    ]);
  });

  test("have every key of a reservation and an observation, set or not", () => {
    const unset = { instanceId: undefined, lastReconcileAction: undefined };
    expect(threads.listTelegramThreadStatusReservations([reservation(1, "B")])).toStrictEqual([
      { target: target(1), slot: "B", reason: "probe", expiresAtMs: undefined, ...unset },
    ]);
    const observation = { target: target(1), syncStatus: "closed", observedAtMs: 3 };
    expect(threads.listTelegramThreadStatusObservations([observation])).toStrictEqual([
      { ...observation, slot: undefined, lastSyncError: undefined, ...unset },
    ]);
  });
});

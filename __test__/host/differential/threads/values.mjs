/** Random values of the module's types, from pools small enough that they often collide. */
import fc from "fast-check";

export const START_MS = 1_700_000_000_000;

const pick = fc.constantFrom;
export const maybe = (values) => fc.option(values, { nil: undefined, freq: 3 });
export const mostly = (usual, rare) =>
  fc.oneof({ arbitrary: usual, weight: 7 }, { arbitrary: rare, weight: 1 });

/** An object with its keys in any order. An optional key may be absent, or hold `undefined`. */
export function shape(required, optional = {}) {
  const members = [
    ...Object.entries(required).map(([key, values]) => values.map((value) => [[key, value]])),
    ...Object.entries(optional).map(([key, values]) =>
      fc.oneof(
        fc.constant([]),
        mostly(values, fc.constant(undefined)).map((value) => [[key, value]]),
      ),
    ),
  ];
  return fc.tuple(fc.tuple(...members), fc.nat(16)).map(([present, turn]) => {
    const entries = present.flat();
    return Object.fromEntries([...entries.slice(turn), ...entries.slice(0, turn)]);
  });
}

/** JavaScript's white space, and then what only other languages take for it. */
const SPACES = [
  ..." \t\n\v\f\r\u00a0\u1680\u2003\u2028\u2029\u202f\u205f\u3000\ufeff",
  ..."\u0085\u180e\u200b\u001c",
];
const ODDITIES = [...'\0"\\/:|._-éßİK٣Ⅷ中\u0301\ufffd😀𐐀', "\ud83d", "\ude00", "👩‍👩‍👧"];
const PATTERNS = [
  "$",
  "$$",
  "$&",
  "$`",
  "$'",
  "$1",
  "$<a>",
  "{slot}",
  "{threadName}",
  "{profileKey}",
  "{instanceId}",
];
const WORDS = [
  "A",
  "Z",
  "a",
  "Atlas",
  "Brook",
  "Leader",
  "TELEGRAM",
  "follower",
  "x".repeat(31),
  "Y".repeat(94),
];

export const textOf = (pieces, maxLength = 6) => fc.array(pieces, { maxLength }).map((all) => all.join(""));
export const text = textOf(
  fc.oneof(
    pick(...SPACES),
    pick(...ODDITIES),
    pick(...PATTERNS),
    pick(...WORDS),
    fc.string({ unit: "binary", maxLength: 2 }),
  ),
);

export const numberText = fc.oneof(
  pick(
    "7",
    "-100",
    "+7",
    "007",
    "7.",
    "7.0",
    ".5",
    "1e3",
    "1E21",
    "1e-7",
    "1e999",
    "Infinity",
    "NaN",
    "",
    " ",
  ),
  pick(
    "0x1F",
    "0X1f",
    "-0x1",
    "0b11",
    "0o17",
    "0x",
    "1_000",
    "7n",
    "٧",
    "inf",
    "9007199254740993",
    `0x${"f".repeat(20)}`,
  ),
  textOf(pick(..."0179.e+-x", ...SPACES.slice(0, 3), "\ufeff", "\u0085"), 4),
);

export const time = mostly(
  pick(0, 5, START_MS, START_MS + 20, START_MS + 60, START_MS + 1e6),
  pick(1.5, -1, 1e21),
);
export const slot = mostly(pick(..."ABCDYZ"), pick("", "a", "AB", "é", "[", "1"));
export const name = mostly(pick("Atlas", "Brook", "Cedar", "Zion", "two words", ""), text);
export const instanceId = mostly(pick("11:a", "11:b", "22:a", "x"), pick("", "011:a", ":"));
export const epoch = pick(1, 2, "1");
export const syncStatus = pick("open", "closed", "deleted", "unknown");
export const id = mostly(pick("p", "q"), pick("", "7", "constructor"));
export const target = shape({ chatId: mostly(pick(5), pick(-1001234567890)), threadId: pick(1, 2, 3, 4, 5) });
export const anyTarget = mostly(target, shape({ chatId: pick(5) }));
const note = mostly(pick("gone", ""), text);
const role = pick("leader", "manual-follower");

export const profileKey = mostly(
  pick("cwd:/a", "cwd:/b", "manual:11:a", "manual:x", "leader:x", "topic:5:1", "topic:5:2"),
  pick("odd", "legacy:odd", "cwd:", "leader:", "topic:05:0x1", "topic:5", "__proto__", "7"),
);

export const ownerOf = (words, extra = {}) =>
  fc.oneof(
    shape({ kind: pick("leader") }, { cwd: words, instanceId, ...extra }),
    shape({ kind: pick("manual-follower"), instanceId }, extra),
    shape({ kind: pick("pending-topic"), chatId: pick(5, 1e21), threadId: pick(1, 2) }),
    shape({ kind: pick("legacy"), key: words }),
  );
export const owner = ownerOf(pick("/a", "/b", "odd", ""));

export const status = fc.oneof(
  pick("active", "active", "pending", "pending", "starting"),
  pick("active", "probe-required", "offline", "stale", "failed"),
);

export const recordOf = (owners, keys) =>
  shape(
    { profileKey: keys, target, status, createdAtMs: time, updatedAtMs: time },
    {
      owner: owners,
      threadName: name,
      instanceId,
      slot,
      lastError: note,
      syncStatus,
      lastSyncObservedAtMs: time,
      lastSyncProbeAtMs: time,
      lastSyncError: note,
      lastReconcileAction: note,
      rerouteConfirmedAtMs: time,
    },
  );
export const record = recordOf(owner, profileKey);

export const reservation = shape(
  { target, slot, reason: note, createdAtMs: time, updatedAtMs: time },
  { expiresAtMs: time, instanceId, lastReconcileAction: note },
);

export const provision = shape(
  { id, owner: role, instanceId, startedAtMs: time },
  {
    profileKey,
    status: pick("in-flight", "ambiguous"),
    threadName: name,
    slot,
    target,
    expiresAtMs: time,
    leaderEpoch: epoch,
  },
);

export const cleanup = shape(
  { id, owner: role, instanceId, runtimeGeneration: note, target, requestedAtMs: time },
  { profileKey },
);

export const observation = shape(
  { target, syncStatus, observedAtMs: time },
  { instanceId, slot, lastSyncError: note, lastReconcileAction: note },
);

const botMembers = shape(
  {},
  {
    threadMode: pick("unknown", "enabled", "disabled"),
    updatedAtMs: time,
    lastSlot: slot,
    lastReconcileAction: note,
  },
);

export const botState = botMembers.filter((state) => state.threadMode || !("threadMode" in state));

export const liveRoster = shape({
  busFollowers: fc.array(
    shape(
      {},
      {
        target: shape({ chatId: pick(5) }, { threadId: pick(1, 2), slot, threadName: name }),
        slot,
        threadName: name,
      },
    ),
    { maxLength: 3 },
  ),
});

const freeForm = fc.dictionary(
  pick("b", "a", "10", "2", "__proto__"),
  fc.oneof(
    text,
    fc.jsonValue({ maxDepth: 2 }),
    pick(undefined, NaN, new Date(0), [undefined], {}, () => {}),
  ),
  { maxKeys: 3 },
);
export const statusSnapshot = shape({}, { runtime: freeForm, liveRoster, diagnostics: freeForm });

/** Thread files and recovery files as no store writes them: in old forms, edited by hand, or damaged. */
import fc from "fast-check";
import * as any from "./values.mjs";

const pick = fc.constantFrom;
const few = (entries) => fc.array(entries, { maxLength: 4 });

const earlyFields = any.shape(
  {},
  {
    displayName: any.name,
    twinStatus: any.syncStatus,
    lastTwinObservedAtMs: any.time,
    lastTwinProbeAtMs: any.time,
    lastTwinError: any.name,
  },
);

const file = any.shape(
  {
    version: pick(1),
    threads: few(fc.tuple(any.record, earlyFields).map((parts) => Object.assign({}, ...parts))),
  },
  {
    source: pick("snapshot"),
    writtenAtMs: any.time,
    bot: any.botState,
    liveRoster: any.liveRoster,
    identities: few(
      any.shape(
        { profileKey: any.profileKey, updatedAtMs: any.time },
        { threadName: any.name, displayName: any.name, slot: any.slot },
      ),
    ),
    reservations: few(any.reservation),
    pendingProvisions: few(any.provision),
    pendingCleanups: few(any.cleanup),
    syncObservations: few(any.observation),
  },
);

const STRAYS = ["null", "true", '""', '"1"', "0", "0.5", "1.0", "10E-1", "[]", "[{}]", "{}", '"\\u0041"'];

/** Writes `value` with the nodes that `strays` count to replaced, or given twice under one key. */
function spoil(value, strays, gap) {
  let count = 0;
  const write = (node) => {
    const stray = strays.find(({ at }) => at === count);
    count += 1;
    if (stray) return stray.text;
    if (Array.isArray(node)) return `[${node.map(write).join(`,${gap}`)}]`;
    if (typeof node !== "object") return JSON.stringify(node);
    const members = Object.entries(node).filter(([, member]) => member !== undefined);
    const repeated = count % 7 === 0 ? members.slice(0, 1) : [];
    return `{${[...members, ...repeated].map(([key, member]) => `"${key}":${gap}${write(member)}`)}}`;
  };
  return write(value);
}

const spoiled = (values, nodes) =>
  fc
    .tuple(
      values,
      fc.array(fc.record({ at: fc.noBias(fc.nat(nodes)), text: pick(...STRAYS) }), { maxLength: 3 }),
      pick("", " ", "\r\n\t"),
    )
    .map((parts) => spoil(...parts));

const damaged = (texts) =>
  fc.tuple(texts, fc.noBias(fc.nat(3000)), fc.boolean()).map(([text, place, isCut]) => {
    const bytes = Buffer.from(text);
    const at = place % bytes.length;
    return isCut ? bytes.subarray(0, at) : bytes.fill(0xff, at, at + 1);
  });

export const threadFile = any.mostly(spoiled(file, 150), damaged(spoiled(file, 150)));

const notes = fc.dictionary(
  any.id,
  any.shape(
    { instanceId: any.instanceId, target: any.target },
    { profileKey: any.profileKey, leaderEpoch: any.epoch },
  ),
);
const noteTexts = notes.map((all) => JSON.stringify(all));
/** A note with a value of the wrong type is one of the differences. */
export const recoveryFile = any.mostly(
  noteTexts,
  fc.oneof(
    pick(...STRAYS),
    noteTexts.map((text) => text.slice(0, -1)),
  ),
);

/** Two stores edit one file, in any order and with any number of unsaved changes. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { cleanup, follower, provision, target, threadFile } from "./support/files.mjs";

const settings = {
  seed: Number(process.env.MERGE_SEED ?? 12),
  numRuns: Number(process.env.MERGE_RUNS ?? 60),
};

/** Mostly a few edits between two file calls, and sometimes up to a thousand. */
function schedules(edits) {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(edits)), fc.nat(7), fc.nat(7));
  const burst = (maxLength, weight) => ({ weight, arbitrary: fc.array(edit, { maxLength, size: "max" }) });
  const turn = fc.record({
    side: fc.nat(1),
    burst: fc.oneof(burst(6, 12), burst(1000, 1)),
    call: fc.constantFrom("persist", "persist", "load", "none"),
    isAwaited: fc.boolean(),
  });
  return fc.array(turn, { minLength: 2, maxLength: 12, size: "max" });
}

/** `check` sees the file after each commit, and `acknowledge` is called for each persist that resolves. */
async function play(schedule, edits, { check, acknowledge = () => () => {}, shared = [] }) {
  const file = threadFile();
  file.write(JSON.stringify({ version: 1, threads: shared }));
  const commitPersist = (commit) => (commit(), check?.(file.json()), true);
  const stores = [await file.loaded({ commitPersist }), await file.loaded({ commitPersist })];
  const calls = [];
  const last = [0, 1].map((side) => ({ side, burst: [], call: "persist", isAwaited: true }));
  for (const { side, burst, call, isAwaited } of [...schedule, ...last]) {
    for (const [name, ...numbers] of burst) edits[name](stores[side], ...numbers, side);
    if (call === "none") continue;
    calls.push(stores[side][call]().then(call === "persist" ? acknowledge(side, file) : undefined));
    if (isAwaited) await calls.at(-1);
  }
  await Promise.all(calls);
  return file;
}

const repeated = (values) =>
  values.filter((value, at) => value !== undefined && values.indexOf(value) !== at);

test(
  "stores that fight over the same owners, topics and slots keep every invariant",
  { timeout: 60_000 },
  async () => {
    let nextTopic = 100;
    const topicOf = (store, pick) => store.list().at(pick % (store.list().length || 1))?.target ?? target(0);
    const edits = {
      create(store, owner, instance) {
        const profileKey = `manual:${owner}`;
        const slot = store.allocateSlot(profileKey);
        store.upsert(follower(nextTopic++, { profileKey, instanceId: `pi-${instance}`, slot }));
      },
      handOver(store, owner, pick) {
        const record = store.list().at(pick);
        if (record)
          store.upsert({
            ...record,
            owner: undefined,
            profileKey: `manual:${owner}`,
            instanceId: `pi-${owner}`,
          });
      },
      intend: (store, id) =>
        store.upsertPendingProvision(provision(`p${id}`, { slot: store.allocateSlot("manual:new") })),
      giveUp: (store, id) => store.removePendingProvision(`p${id}`),
      rename: (store, pick, name) => store.renameByTarget(topicOf(store, pick), `Name${name}`),
      activate: (store, pick) => store.markActiveByTarget(topicOf(store, pick)),
      remove: (store, pick) => store.markStaleByTarget(topicOf(store, pick), "deleted"),
      leave: (store, instance) => store.markOfflineByInstanceId(`pi-${instance}`),
    };
    await fc.assert(
      fc.asyncProperty(schedules(edits), async (schedule) => {
        const deleted = new Set();
        function check({ threads, pendingProvisions, syncObservations, identities }) {
          const observed = syncObservations.map((it) => it.target.threadId);
          observed.forEach((topic) => deleted.add(topic));
          const slotOf = (key) => identities.find((it) => it.profileKey === key)?.slot;
          expect({
            owners: repeated(threads.map((it) => it.owner.instanceId)),
            topics: repeated(threads.map((it) => it.target.threadId)),
            instances: repeated(threads.map((it) => it.instanceId)),
            slots: repeated([...threads, ...pendingProvisions].map((it) => it.slot)),
            revived: threads.filter((it) => deleted.has(it.target.threadId)),
            forgotten: deleted.size - observed.length,
            misremembered: threads.filter(
              (it) => it.slot && it.slot !== slotOf(`manual:${it.owner.instanceId}`),
            ),
          }).toEqual({
            owners: [],
            topics: [],
            instances: [],
            slots: [],
            revived: [],
            forgotten: 0,
            misremembered: [],
          });
        }
        await play(schedule, edits, { check });
      }),
      settings,
    );
  },
);

test("every acknowledged change is in the file, and stays there", { timeout: 60_000 }, async () => {
  /** Each side has facts of its own. On the shared records, one has the name and the other has the error. */
  let [facts, clock] = [];
  const note = (side, fact, value) =>
    facts[side].set(fact, [...(facts[side].get(fact) ?? []), [++clock, value]]);
  const own = (side, id) => 100 * (side + 1) + id;
  const edits = {
    bind(store, id, name, side) {
      store.upsert(follower(own(side, id), { threadName: `Name${name}` }));
      note(side, `name ${own(side, id)}`, `Name${name}`);
      note(side, `identity manual:inst-${own(side, id)}`, `Name${name}`);
    },
    leave(store, id, _, side) {
      store.markOfflineByInstanceId(`inst-${own(side, id)}`);
      note(side, `name ${own(side, id)}`, undefined);
    },
    remove(store, id, error, side) {
      if (!store.markStaleByTarget(target(own(side, id)), "closed", `E${error}`)) return;
      note(side, `name ${own(side, id)}`, undefined);
      note(side, `observation ${own(side, id)}`, `E${error}`);
    },
    annotate(store, pick, text, side) {
      const id = pick % 2;
      if (side === 0) store.renameByTarget(target(id), `Name${text}`);
      else store.upsert({ ...store.getByProfileKey(`manual:inst-${id}`), lastError: `Name${text}` });
      note(side, `${side === 0 ? "name" : "error"} ${id}`, `Name${text}`);
    },
    intend(store, id, topic, side) {
      if (topic) store.upsertPendingCleanup(cleanup(`c${own(side, id)}`, topic));
      else store.removePendingCleanup(`c${own(side, id)}`);
      note(side, `cleanup c${own(side, id)}`, topic || undefined);
    },
  };
  const factsIn = ({ threads, identities, syncObservations, pendingCleanups }) =>
    new Map([
      ...threads.map((it) => [`name ${it.target.threadId}`, it.threadName]),
      ...threads.map((it) => [`error ${it.target.threadId}`, it.lastError]),
      ...identities.map((it) => [`identity ${it.profileKey}`, it.threadName]),
      ...syncObservations.map((it) => [`observation ${it.target.threadId}`, it.lastSyncError]),
      ...pendingCleanups.map((it) => [`cleanup ${it.id}`, it.target.threadId]),
    ]);
  await fc.assert(
    fc.asyncProperty(schedules(edits), async (schedule) => {
      [facts, clock] = [[new Map(), new Map()], 0];
      const acknowledged = [0, 0];
      /** A fact has its last acknowledged value, or one that was given since. */
      function check(content) {
        const saved = factsIn(content);
        for (const side of [0, 1]) {
          for (const [fact, history] of facts[side]) {
            const from = history.findLastIndex(([time]) => time <= acknowledged[side]);
            if (from >= 0)
              expect(
                history.slice(from).map(([, value]) => value),
                fact,
              ).toContain(saved.get(fact));
          }
        }
      }
      function acknowledge(side, file) {
        const calledAt = clock;
        return () => ((acknowledged[side] = calledAt), check(file.json()));
      }
      await play(schedule, edits, { check, acknowledge, shared: [follower(0), follower(1)] });
    }),
    settings,
  );
});

// The calls that each generation makes while it answers one message.
import { join } from "node:path";
import {
  CONTEXT,
  CURRENT,
  ownersSetting,
  stateSetting,
  statusSnapshot,
  storeSetting,
  WITH_THREADS,
} from "../fixtures.mjs";

/** @typedef {import("../fixtures.mjs").Case} Case */
/** @typedef {import("../fixtures.mjs").Step} Step */

/** @type {(count: number, ...steps: Step[]) => Step[]} */
const times = (count, ...steps) => Array.from({ length: count }, () => steps).flat();

/** Joins each `size` steps into one. @type {(steps: Step[], size: number) => Step[]} */
const inBursts = (steps, size) =>
  steps.flatMap((_, at) => (at % size ? [] : () => steps.slice(at, at + size).forEach((step) => step())));

/** @type {(api: import("../hosts.mjs").Api, folder: string) => Step} */
const logGuard = (api, folder) => () =>
  api.withTelegramFileTransaction(join(folder, "logs.jsonl.transaction"), () => {});

/** Traced in a real Pi with 0.36.10. From 0.37 the thread store is the host's own, so its calls are left out. @type {(threads?: number) => Case["prepare"]} */
export const onOwners = (threads) => async (api) => {
  const { folder, lock, store } = threads
    ? await storeSetting(api, threads)
    : { ...ownersSetting(api), store: undefined };
  let revision = 0;
  /** @param {number} changes */
  const fifth = (changes) => [
    ...times(42, () => lock.owns(CONTEXT)),
    ...times(38, lock.getOwnedLeaderEpoch),
    ...times(2, logGuard(api, folder)),
    ...(store
      ? [
          ...times(14, store.getBotState),
          ...times(13, store.list),
          () => store.setStatusSnapshot(statusSnapshot((revision += changes))),
          store.persist,
        ]
      : []),
  ];
  // Of five status persists, two find something to write.
  return {
    steps: [
      () => lock.refresh(CONTEXT),
      ...(store ? [store.load] : []),
      ...times(12, lock.getStatusLabel),
      ...[1, 0, 0, 1, 0].flatMap(fifth),
    ],
  };
};

/** Estimated from the source of 0.59: 400 reads of the lease, 40 writes of admission, 10 guards, 2 of status. @type {(kilobytes: number, name?: string) => Case["prepare"]} */
export const onState = (kilobytes, name) => (api) => {
  const { agent, folder, lock, writeAdmission, publishStatus } = stateSetting(api, kilobytes, { name });
  const aroundWrite = [writeAdmission, ...times(5, () => lock.owns(CONTEXT), lock.getOwnedLeaderEpoch)];
  return {
    agent,
    steps: times(2, ...times(5, ...times(4, ...aroundWrite), logGuard(api, folder)), publishStatus),
  };
};

/** @type {Case[]} */
export const messages = [
  { name: "One message, 0.59, 14 KB state", release: CURRENT, target: 4, prepare: onState(14) },
  { name: "The same, 70 KB", release: CURRENT, target: 10, prepare: onState(70) },
  {
    name: "14 KB, a flush takes 10 ms",
    release: CURRENT,
    target: 4,
    condition: "slowFlush",
    prepare: onState(14),
  },
  { name: "14 KB, journaled ext4", release: CURRENT, condition: "journaled", prepare: onState(14) },
  { name: "14 KB, three more processes write", release: CURRENT, peers: 3, prepare: onState(14) },
  {
    name: "14 KB, coarse timestamps",
    release: CURRENT,
    target: 2,
    condition: "coarseTimes",
    prepare: onState(14),
  },
  { name: "One message, 0.36", release: WITH_THREADS, target: 3, prepare: onOwners(3) },
  {
    name: "0.36, coarse timestamps",
    release: WITH_THREADS,
    target: 2,
    condition: "coarseTimes",
    prepare: onOwners(3),
  },
];

/** @type {Case[]} */
export const otherMessages = [
  { name: "One message, 0.37 to 0.51", release: /^0\.(3[7-9]|4\d|5[01])\./, prepare: onOwners() },
  { name: "One message, 0.52 or 0.53", release: /^0\.5[23]\./, prepare: onState(14) },
  { name: "One message, 0.54 to 0.58", release: /^0\.5[4-8]\./, prepare: onState(14) },
  { name: "One message, 0.59.0", release: /^0\.59\.[0-2]$/, prepare: onState(14) },
  {
    name: "One message, 0.59, 70 KB, coarse timestamps",
    release: CURRENT,
    target: 2,
    condition: "coarseTimes",
    prepare: onState(70),
  },
  {
    name: "One message, 0.59, 14 KB, writes 3 ms apart",
    release: CURRENT,
    gapMs: 3,
    prepare: async (api) => ({ steps: inBursts((await onState(14)(api)).steps, 11) }),
  },
  ...[7, 35, 150, 700].map((size) => ({
    name: `One message, 0.59, ${size} KB`,
    release: CURRENT,
    prepare: onState(size),
  })),
  { name: "One message, 0.59, 70 KB, not ASCII", release: CURRENT, prepare: onState(70, "нить 線 🧵") },
  ...[26, 260].map((threads) => ({
    name: `One message, 0.36, ${threads} threads`,
    release: WITH_THREADS,
    prepare: onOwners(threads),
  })),
  {
    name: "One message, 0.36, a flush takes 10 ms",
    release: WITH_THREADS,
    condition: "slowFlush",
    prepare: onOwners(3),
  },
  {
    name: "One message, 0.36, journaled ext4",
    release: WITH_THREADS,
    condition: "journaled",
    prepare: onOwners(3),
  },
];

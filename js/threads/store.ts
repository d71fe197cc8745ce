import type { EntryKind, ThreadStore } from "../binding.js";
import { createError } from "../errors.js";
import { pack, unpack, unpackList } from "./crossing.js";
import { getTelegramThreadOwnerFromProfileKey, getTelegramThreadOwnerKey, ifValidName } from "./names.js";
import { announceList, Profiles } from "./profiles.js";
import { findFollowerHint } from "./selection.js";
import type { ThreadFile } from "./thread-file.js";
import type {
  TelegramNativeTopicTargetStore,
  TelegramTopicTargetRecord,
  TelegramTopicTargetStoreOptions,
} from "./types.js";

const parse = <Value>(text: string | null): Value | undefined =>
  text === null ? undefined : JSON.parse(text);

/** The lowest slot, then the oldest. */
function claimOrder(left: TelegramTopicTargetRecord, right: TelegramTopicTargetRecord): number {
  return (left.slot ?? "Z").localeCompare(right.slot ?? "Z") || left.createdAtMs - right.createdAtMs;
}

/** Creates the store for a version-1 thread file. It touches no file yet. */
export function createTelegramTopicTargetStore(
  options: TelegramTopicTargetStoreOptions,
): TelegramNativeTopicTargetStore {
  const getNowMs = options.getNowMs ?? Date.now;
  function clock(): number {
    const nowMs = getNowMs();
    if (!Number.isFinite(nowMs)) throw new TypeError("getNowMs must return a finite number.");
    return nowMs;
  }
  const profiles = new Profiles(options, clock);
  const shown = (): ThreadStore => profiles.shown.store;
  const active = (): ThreadStore => profiles.select().store;
  const put = (kind: EntryKind) => (entry: object) => active().put(createError, kind, pack(entry));

  let queue: Promise<unknown> = Promise.resolve();
  /** Runs a job after those before it, on the file that is active now. */
  const enqueue = (job: (file: ThreadFile) => Promise<void>): Promise<void> =>
    profiles.use((file) => {
      file.store.pushCheckpoint();
      const done = queue.then(() => job(file)).finally(() => file.store.popCheckpoint());
      queue = done.catch(() => {});
      return done;
    });

  /**
   * Persists one file, unless the host's lease refuses. A refusal drops the edits made before this call,
   * but only in the active profile's file, because the lease says nothing about any other profile.
   */
  async function persist(file: ThreadFile): Promise<void> {
    const isActive = (): boolean => profiles.activePath() === file.path;
    if (options.canPersist && !options.canPersist())
      return file.reload(isActive() ? "drop-to-checkpoint" : "keep");
    if (await file.persist(options)) return;
    if (isActive()) file.store.dropToCheckpoint();
    await file.reload("keep");
    throw new Error("Telegram thread snapshot lost exact transport ownership before commit.");
  }

  return {
    load: () => profiles.use((file) => file.load()),
    refresh: () => enqueue((file) => file.reload("drop-to-checkpoint")),
    persist: () => enqueue(persist),

    list() {
      announceList(profiles);
      return profiles.shown.records();
    },
    listReservations: () => unpackList(shown().list("reservations", clock())),
    listPendingProvisions: () => unpackList(shown().list("provisions", clock())),
    listPendingCleanups: () => unpackList(shown().list("cleanups")),
    listSyncObservations: () => unpackList(shown().list("observations")),
    getBotState: () => profiles.shown.bot(),
    getByProfileKey: (key) => unpack(shown().byKey(key)),
    getActiveByInstanceId: (instanceId) => unpack(shown().byInstance(instanceId)),
    getIdentityByProfileKey: (key) => parse(shown().identity(key)),
    getFollowerRecoveryHintByTarget: (target) => findFollowerHint(parse(shown().roster()), target),
    allocateSlot: (key, preferred) =>
      shown().slotOf(key) ?? shown().freeSlot(preferred, clock()) ?? undefined,

    upsert(record) {
      put("record")(record);
      const owner = record.owner
        ? { ...record.owner }
        : getTelegramThreadOwnerFromProfileKey(record.profileKey);
      return { ...record, owner, profileKey: getTelegramThreadOwnerKey(owner), target: { ...record.target } };
    },
    markOfflineByInstanceId: (instanceId) => active().markOffline(instanceId),
    markStaleByTarget: (target, syncStatus = "unknown", error) =>
      active().hasRecord(target) && shown().markStale(target, syncStatus, error, clock()),
    markActiveByTarget: (target) => active().markActive(target, clock()),
    renameByTarget: (target, name) => unpack(active().rename(target, name, clock())),
    claimReusableTarget(instanceId, name) {
      const nowMs = clock();
      const [first] = unpackList<TelegramTopicTargetRecord>(active().list("claimable")).sort(claimOrder);
      return first && unpack(shown().claim(first.profileKey, instanceId, ifValidName(name), nowMs));
    },
    forgetIdentityByProfileKey: (key) => active().forgetIdentity(key),
    setBotState: (state) => put("bot")({ ...profiles.select().bot(), ...state }),
    reserveThread: put("reservation"),
    removeReservationByTarget: (target) => active().removeReservation(target),
    upsertPendingProvision: put("provision"),
    removePendingProvision: (id) => active().removeProvision(id),
    upsertPendingCleanup: put("cleanup"),
    removePendingCleanup: (id) => active().removeCleanup(id),
    recordPendingProvisionTargetRecovery: (provision, target) =>
      profiles.use((file) => file.noteTopic(provision, target)),
    setStatusSnapshot(snapshot) {
      (profiles.hasSelected ? profiles.shown : profiles.select()).status = { ...snapshot };
    },
  };
}

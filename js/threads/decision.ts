/**
 * Chooses an existing thread for a Pi instance, or plans a new topic. The rules work on any object with a
 * store's methods.
 */
import {
  chooseTelegramThreadName,
  getTelegramThreadOwnerFromProfileKey,
  getTelegramThreadOwnerKey,
  getTelegramTopicIdentityName,
  getTelegramTopicName,
  ifValidName,
} from "./names.js";
import type {
  TelegramTopicTargetProvisionerDeps,
  TelegramTopicTargetProvisionRequest,
} from "./provision-types.js";
import type {
  TelegramThreadIdentityRecord,
  TelegramThreadPendingProvision,
  TelegramTopicTargetRecord,
} from "./types.js";

type Store = TelegramTopicTargetProvisionerDeps["store"];
type Epoch = number | string | undefined;

interface TopicPlan {
  pending: TelegramThreadPendingProvision;
  title: string;
  record: Omit<TelegramTopicTargetRecord, "target">;
}

export interface NewTopic {
  kind: "create";
  planned: TopicPlan;
  /** The same attempt, with the name and title of another slot. */
  inSlot: (slot: string | undefined) => TopicPlan;
}

/**
 * `recover` means that an earlier attempt had already created the topic. The caller must persist its record.
 */
type Decision = { kind: "reuse" | "recover"; record: TelegramTopicTargetRecord } | NewTopic;

/** A request, with what the store knew of its owner. */
interface Case {
  deps: TelegramTopicTargetProvisionerDeps;
  request: TelegramTopicTargetProvisionRequest;
  existing: TelegramTopicTargetRecord | undefined;
  identity: TelegramThreadIdentityRecord | undefined;
  nowMs: number;
}

/** Twice as long as Node's `fetch` waits for an answer. */
const ATTEMPT_LIFETIME_MS = 10 * 60_000;

const isCurrent = (record: TelegramTopicTargetRecord | undefined): boolean =>
  ["active", "starting", "pending"].includes(record?.status ?? "");

/** The slot that a name implies: its first letter. */
const slotOfName = (name: string | undefined): string | undefined =>
  name ? /^[A-Z]/u.exec(getTelegramTopicIdentityName(name))?.[0] : undefined;

/**
 * pi-telegram strips the profile from every owner that it reads and writes back. Under a named profile
 * such a record is still this owner's. It must get its profile back before the reconciler takes it for a
 * stranger's and deletes the topic.
 */
export function adoptUnprofiled(store: Store, profileKey: string): void {
  const owner = getTelegramThreadOwnerFromProfileKey(profileKey);
  if (!("telegramProfile" in owner) || !owner.telegramProfile || isCurrent(store.getByProfileKey(profileKey)))
    return;
  const record = store.getByProfileKey(getTelegramThreadOwnerKey({ ...owner, telegramProfile: undefined }));
  if (record && isCurrent(record))
    store.upsert({ ...record, profileKey, owner: { ...record.owner, ...owner } });
}

/** A thread moves to the slot of its name's first letter, if no other thread has that. */
function alignSlotsWithNames(store: Store): void {
  let records = store.list().filter(isCurrent);
  for (const record of records) {
    const slot = slotOfName(record.threadName);
    const isRival = ({ slot: taken, target }: TelegramTopicTargetRecord): boolean =>
      taken === slot &&
      (target.threadId !== record.target.threadId || target.chatId !== record.target.chatId);
    if (!slot || slot === record.slot || records.some(isRival)) continue;
    store.upsert({ ...record, slot });
    records = store.list().filter(isCurrent);
  }
}

/** The slot after the last one that a thread's name implies. */
function slotAfterNames(store: Store): string | undefined {
  const slots = store.list().flatMap((record) => (isCurrent(record) && slotOfName(record.threadName)) || []);
  const last = slots.sort().at(-1);
  return last === "Z" ? "A" : last && String.fromCharCode(last.charCodeAt(0) + 1);
}

/**
 * Whether an attempt to create a topic can be forgotten. While an attempt has no topic, it blocks a new one
 * by the same owner, which could create a second topic. If its process was killed it would block for ever,
 * and forgetting it leaves at worst an empty topic. So an attempt is abandoned once it is old. A leader's own
 * attempts are dated 0, and are abandoned once their term has ended. An ambiguous attempt is never abandoned,
 * because the host's tests require that.
 */
function isAbandoned(
  { target, status, startedAtMs, leaderEpoch }: TelegramThreadPendingProvision,
  nowMs: number,
  epoch: Epoch,
): boolean {
  if (target || status === "ambiguous") return false;
  if (startedAtMs > 0 && nowMs > 0) return nowMs - startedAtMs > ATTEMPT_LIFETIME_MS;
  return leaderEpoch !== undefined && epoch !== undefined && leaderEpoch !== epoch;
}

export function decide(
  deps: TelegramTopicTargetProvisionerDeps,
  request: TelegramTopicTargetProvisionRequest,
  epoch: Epoch,
): Decision {
  const [{ store, getNowMs }, { profileKey, instanceId }] = [deps, request];
  adoptUnprofiled(store, profileKey);
  alignSlotsWithNames(store);
  const [existing, identity] = [store.getByProfileKey(profileKey), store.getIdentityByProfileKey(profileKey)];
  const found: Case = { deps, request, existing, identity, nowMs: getNowMs?.() ?? 0 };
  if (existing && isCurrent(existing)) return { kind: "reuse", record: reactivate(found, existing) };

  for (const attempt of store.listPendingProvisions()) {
    if (isAbandoned(attempt, found.nowMs, epoch)) store.removePendingProvision(attempt.id);
    else if (attempt.profileKey === profileKey || attempt.instanceId === instanceId)
      return { kind: "recover", record: recover(found, attempt) };
  }
  const mayClaim = deps.claimPendingTargets !== false;
  const record =
    store.getActiveByInstanceId(instanceId) ??
    (mayClaim ? store.claimReusableTarget(instanceId, identity?.threadName) : undefined);
  return record ? { kind: "reuse", record } : planTopic(found, epoch);
}

function readyMadeName({ deps: { getRandom }, nowMs }: Case, slot: string | undefined): string | undefined {
  return chooseTelegramThreadName({ slot, entropy: nowMs, getRandom });
}

/** The members that every record of the request has. */
function activeFor({ request: { profileKey, owner, instanceId }, nowMs }: Case) {
  return { profileKey, owner, instanceId, status: "active" as const, updatedAtMs: nowMs };
}

function reactivate(found: Case, existing: TelegramTopicTargetRecord): TelegramTopicTargetRecord {
  const { deps, request, identity } = found;
  const slot = existing.slot ?? deps.store.allocateSlot(request.profileKey);
  const readyMade = readyMadeName(found, slotAfterNames(deps.store) ?? slot);
  return deps.store.upsert({
    ...existing,
    ...activeFor(found),
    profileKey: existing.profileKey,
    owner: request.owner ?? existing.owner,
    threadName: existing.threadName ?? ifValidName(identity?.threadName) ?? readyMade,
    slot,
    lastError: undefined,
  });
}

function recover(found: Case, attempt: TelegramThreadPendingProvision): TelegramTopicTargetRecord {
  const { id, target, status = "in-flight", startedAtMs: createdAtMs, threadName, slot } = attempt;
  if (!target) throw new Error(`Telegram topic provisioning remains ${status} for this instance.`);
  const record = found.deps.store.upsert({ ...activeFor(found), target, createdAtMs, threadName, slot });
  found.deps.store.removePendingProvision(id);
  return record;
}

function chooseSlot({ deps: { store }, request, existing, identity }: Case): string | undefined {
  const remembered = existing?.slot ?? (identity?.threadName ? undefined : identity?.slot);
  if (remembered !== undefined) return remembered;
  const isFollower = request.owner?.kind === "manual-follower";
  const implied = isFollower ? undefined : (slotOfName(identity?.threadName) ?? slotAfterNames(store));
  return store.allocateSlot(request.profileKey, request.preferredSlot ?? implied);
}

function planTopic(found: Case, leaderEpoch: Epoch): NewTopic {
  const { deps, request, existing, identity, nowMs } = found;
  const { instanceId, profileKey } = request;
  const firstSlot = chooseSlot(found);
  const attempt = {
    id: ["provision", instanceId, String(firstSlot), nowMs].join(":"),
    owner: request.owner?.kind === "leader" ? ("leader" as const) : ("manual-follower" as const),
    instanceId,
    profileKey,
    startedAtMs: nowMs,
    ...(leaderEpoch !== undefined && { leaderEpoch }),
  };
  function inSlot(slot: string | undefined): TopicPlan {
    const threadName = ifValidName(identity?.threadName) ?? readyMadeName(found, slot);
    const template = deps.topicNameTemplate ?? (threadName ? "{threadName}" : "{slot}");
    return {
      pending: { ...attempt, threadName, slot },
      title: getTelegramTopicName(
        { ...request, threadName: threadName ?? request.threadName },
        template,
        slot,
      ),
      record: { ...activeFor(found), createdAtMs: existing?.createdAtMs ?? nowMs, threadName, slot },
    };
  }
  return { kind: "create", planned: inSlot(firstSlot), inSlot };
}

/** A new leader's own thread: tidy up after earlier leaders, then provision it. */
import { messageOf } from "../errors.js";
import { adoptUnprofiled } from "./decision.js";
import { getTelegramThreadOwnerKey } from "./names.js";
import { requirePort } from "./ports.js";
import { type Pin, pinFile, requirePinned } from "./profiles.js";
import type {
  TelegramLeaderSessionHandoffPort,
  TelegramOwnTopicProvisionDeps,
  TelegramOwnTopicProvisionResult,
  TelegramReconcilerPort,
  TelegramReconciliationEffects,
  TelegramReconciliationPlan,
  TelegramThreadsPorts,
} from "./provision-types.js";
import { createProvisioner } from "./provisioner.js";
import { findByTarget } from "./selection.js";
import type { TelegramThreadOwner, TelegramTopicTargetRecord } from "./types.js";

type Action = TelegramReconciliationPlan["actions"][number];

const threadOf = ({ target }: Pick<TelegramTopicTargetRecord, "target">) => ({
  chatId: target.chatId,
  threadId: target.threadId,
});

/** How long the slot of a deleted topic stays out of use. */
const RESERVATION_MS = 15 * 60_000;

/** An instance id starts with its process's PID. */
const pidOf = (instanceId: string | undefined): string | undefined =>
  instanceId?.match(/^(\d+)(?::|$)/u)?.[1];

class NewLeader {
  readonly owner: TelegramThreadOwner;
  readonly profileKey: string;

  constructor(
    private readonly deps: TelegramOwnTopicProvisionDeps,
    private readonly reconciler: TelegramReconcilerPort,
    private readonly pin: Pin,
  ) {
    const { cwd, instanceId, telegramProfile } = deps;
    this.owner = { kind: "leader", cwd, instanceId, ...(telegramProfile && { telegramProfile }) };
    this.profileKey = getTelegramThreadOwnerKey(this.owner);
  }

  report(message: string, phase: string, details: Record<string, unknown>): void {
    this.deps.recordEvent("bus", message, { phase, ...details });
  }

  #situation(nowMs: number) {
    const currentLeaderEpoch = this.deps.getCurrentLeaderEpoch?.();
    return { nowMs, currentLeaderEpoch, previousState: this.deps.getThreadReconciliationMachineState?.() };
  }

  async #apply(plan: TelegramReconciliationPlan): Promise<{ durationMs: number; isComplete: boolean }> {
    const { deps } = this;
    // The reconciler awaits between its effects, and each must still be for the profile that it planned for.
    const pinned = () => (requirePinned(this.pin), deps);
    const effects: TelegramReconciliationEffects = {
      callApi: async (...parameters) => pinned().callApi(...parameters),
      markStaleByTarget: (target, status, error) => pinned().store.markStaleByTarget(target, status, error),
      removePendingProvisionById: (id) => pinned().store.removePendingProvision(id),
      persist: async () => pinned().store.persist(),
      getCurrentLeaderEpoch: deps.getCurrentLeaderEpoch,
      recordRuntimeEvent: (category, error, details) => deps.recordEvent(category, messageOf(error), details),
    };
    const startedAtMs = Date.now();
    const { incompleteActions } = await this.reconciler.applyThreadReconciliationPlan(plan, effects);
    requirePinned(this.pin);
    return { durationMs: Date.now() - startedAtMs, isComplete: !incompleteActions?.length };
  }

  async cleanUpReservations(): Promise<void> {
    const { store } = this.deps;
    const [nowMs, reservations] = [Date.now(), store.listReservations()];
    const plan = this.reconciler.planThreadReconciliation({
      ...this.#situation(nowMs),
      records: store.list(),
      reservations,
      pendingProvisions: store.listPendingProvisions(),
      proactiveReservationCleanup: true,
    });
    this.deps.recordThreadReconciliationPlan?.(plan);
    const { durationMs } = await this.#apply(plan);
    const details = { durationMs, actions: plan.actions.length };
    this.report(
      "Bus leader reservation cleanup reconciled",
      "leader-topic-reservation-cleanup-duration",
      details,
    );
  }

  async consumeHandoff(port: TelegramLeaderSessionHandoffPort, nowMs: number): Promise<void> {
    const handoff = port.getTelegramLeaderSessionHandoff();
    const isOurs =
      port.isTelegramLeaderSessionHandoffFresh(handoff) && handoff?.profileKey === this.profileKey;
    if (!handoff) return;
    if (!isOurs) return port.setTelegramLeaderSessionHandoff(undefined);
    const { store } = this.deps;
    const known = findByTarget(store.list(), handoff.target);
    const { createdAtMs, slot = handoff.slot, threadName = handoff.threadName } = known ?? handoff;
    const { syncStatus, lastSyncObservedAtMs } = known ?? {};
    store.upsert({
      ...this.#asOurs(nowMs, "leader-session-handoff-restored"),
      target: { ...handoff.target },
      createdAtMs,
      threadName,
      slot,
      ...(syncStatus && { syncStatus }),
      ...(lastSyncObservedAtMs !== undefined && { lastSyncObservedAtMs }),
    });
    await store.persist();
    port.setTelegramLeaderSessionHandoff(undefined);
    const details = { ...threadOf(handoff), slot, threadName, ...this.#succession(handoff) };
    this.report("Bus leader session handoff restored", "leader-session-handoff-restore", details);
  }

  /** The members that make a record this leader's. */
  #asOurs(updatedAtMs: number, lastReconcileAction: string) {
    const { profileKey, owner, deps } = this;
    return {
      profileKey,
      owner,
      status: "active" as const,
      instanceId: deps.instanceId,
      updatedAtMs,
      lastReconcileAction,
    };
  }

  #succession(previous: { instanceId?: string }) {
    return { previousInstanceId: previous.instanceId, instanceId: this.deps.instanceId };
  }

  async settlePredecessors(nowMs: number): Promise<void> {
    const { store, instanceId } = this.deps;
    const records = store.list();
    const plan = this.reconciler.planThreadReconciliation({
      ...this.#situation(nowMs),
      records: records.map((record) => ({ ...record, ownerKind: record.owner?.kind })),
      pendingProvisions: store.listPendingProvisions(),
      previousLeaderCleanup: { currentInstanceId: instanceId },
    });
    this.deps.recordThreadReconciliationPlan?.(plan);
    for (const action of plan.actions) {
      const record =
        action.kind === "close-delete-previous-leader-topic" && findByTarget(records, action.target);
      if (!record) continue;
      const details = { ...threadOf(record), slot: record.slot, ...this.#succession(record) };
      const reason = this.#reasonToKeep(record);
      if (reason) {
        const phase = `leader-topic-${reason}-preserve`;
        if (reason === "same-process")
          store.upsert({ ...record, ...this.#asOurs(nowMs, phase), lastError: undefined });
        this.report(`Bus leader ${reason} topic preserved`, phase, {
          ...details,
          profileKey: this.profileKey,
        });
        continue;
      }
      await this.#deleteTopic(action, record);
      this.#retire(record, nowMs);
      const message = "Bus leader previous-process topic reserved after cleanup without visible probe";
      this.report(message, "leader-topic-previous-instance-reserve-no-probe", details);
    }
  }

  /**
   * A thread is kept if this owner had it before a restart (`same-profile` means the same owner key), or if
   * this process had it under another owner key.
   */
  #reasonToKeep(record: TelegramTopicTargetRecord): "same-profile" | "same-process" | undefined {
    if (record.profileKey === this.profileKey) return "same-profile";
    const pid = pidOf(record.instanceId);
    return pid && pid === pidOf(this.deps.instanceId) ? "same-process" : undefined;
  }

  /** Forgets a predecessor whose topic has been deleted, and holds its slot back for a while. */
  #retire({ target, slot = "A", instanceId }: TelegramTopicTargetRecord, nowMs: number): void {
    const { store } = this.deps;
    store.markStaleByTarget(target);
    store.reserveThread({
      target,
      slot,
      instanceId,
      reason: "previous-process-cleaned-without-visible-probe",
      lastReconcileAction: "leader-topic-previous-instance-cleaned-no-probe",
      createdAtMs: nowMs,
      updatedAtMs: nowMs,
      expiresAtMs: nowMs + RESERVATION_MS,
    });
    const lastReconcileAction = "leader-topic-next-slot-after-unprobed-previous";
    store.setBotState({ threadMode: "enabled", updatedAtMs: nowMs, lastReconcileAction });
  }

  async #deleteTopic(action: Action, record: TelegramTopicTargetRecord): Promise<void> {
    const { deps } = this;
    const { durationMs, isComplete } = await this.#apply({ actions: [action] });
    const details = { durationMs, ...threadOf(record), slot: record.slot };
    this.report(
      "Bus leader previous-topic cleanup applied",
      "leader-topic-previous-cleanup-duration",
      details,
    );
    const actionLeaderEpoch = action.leaderEpoch;
    if (
      deps.getCurrentLeaderEpoch &&
      (actionLeaderEpoch === undefined || deps.getCurrentLeaderEpoch() !== actionLeaderEpoch)
    ) {
      const epochs = {
        actionLeaderEpoch,
        currentLeaderEpoch: deps.getCurrentLeaderEpoch(),
        ...threadOf(record),
      };
      const message = "Skipped previous-topic local cleanup after leader epoch loss";
      this.report(message, "leader-topic-previous-cleanup-stale-epoch-skip", epochs);
      throw new Error("Telegram leader ownership changed during topic reconciliation.");
    }
    if (!isComplete) throw new Error("Previous Telegram leader topic deletion was not confirmed.");
  }
}

export async function provisionOwnTopic(
  ports: TelegramThreadsPorts,
  deps: TelegramOwnTopicProvisionDeps,
): Promise<TelegramOwnTopicProvisionResult | undefined> {
  const topicChatId = deps.getAllowedUserId();
  if (typeof topicChatId !== "number") return undefined;
  const reconciler = requirePort(ports, "reconciler", "provisionOwnBusTopic");
  const handoffPort = requirePort(ports, "leaderSessionHandoff", "provisionOwnBusTopic");
  // Check this port now. If it were found missing later, a predecessor's topic could already be deleted, with
  // no way to create a new one.
  requirePort(ports, "TelegramApiCommitUnknownError", "provisionOwnBusTopic");
  const { store, instanceId, callApi, getNowMs, getRandom, getCurrentLeaderEpoch } = deps;
  const pin = pinFile(store);
  const leader = new NewLeader(deps, reconciler, pin);
  const { owner, profileKey } = leader;
  /**
   * Awaits a step, and throws if the active profile has changed meanwhile. Otherwise this leader would take
   * the other profile's thread for a predecessor's, and delete it.
   */
  async function withinProfile<Result>(step: Promise<Result>): Promise<Result> {
    const result = await step;
    requirePinned(pin);
    return result;
  }

  await withinProfile(store.load());
  adoptUnprofiled(store, profileKey);
  await withinProfile(leader.cleanUpReservations());
  const nowMs = Date.now();
  await withinProfile(leader.consumeHandoff(handoffPort, nowMs));
  // The first adoption may be unsaved, and a `refresh` during the awaits above would then have dropped it.
  adoptUnprofiled(store, profileKey);
  await withinProfile(leader.settlePredecessors(nowMs));

  const provision = createProvisioner(ports, {
    topicChatId,
    store,
    callApi,
    getNowMs,
    getRandom,
    getCurrentLeaderEpoch,
    claimPendingTargets: false,
  });
  const { target, record, reused } = await withinProfile(provision({ instanceId, owner, profileKey }));
  const lastReconcileAction = reused ? "leader-startup-skip-probe" : "leader-topic-created";
  // Any probe would show in the chat as activity, so a reused topic is taken to be open until a send fails.
  if (reused)
    store.upsert({ ...record, syncStatus: "open", lastSyncObservedAtMs: Date.now(), lastReconcileAction });
  store.setBotState({ threadMode: "enabled", updatedAtMs: Date.now(), lastReconcileAction });
  await store.persist();
  const { slot, threadName } = record;
  leader.report("Bus leader own topic assigned", "leader-topic", {
    ...threadOf({ target }),
    slot,
    threadName,
    reused,
  });
  return { target, slot: slot ?? "A", ...(threadName && { threadName }), reused };
}

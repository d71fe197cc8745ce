/** Carries out what `decision.ts` decides, checking the lease and the profile after each await. */
import { decide, type NewTopic } from "./decision.js";
import { requirePort } from "./ports.js";
import { type Pin, pinFile, requirePinned } from "./profiles.js";
import type {
  TelegramThreadsPorts,
  TelegramTopicTargetProvisioner,
  TelegramTopicTargetProvisionerDeps,
} from "./provision-types.js";
import type { TelegramTopicTargetRecord } from "./types.js";

/** The term of leadership, and the thread file, in which a provision began. */
class Scope {
  readonly epoch: number | string | undefined;
  readonly pin: Pin;

  constructor(private readonly deps: TelegramTopicTargetProvisionerDeps) {
    this.epoch = deps.getCurrentLeaderEpoch?.();
    this.pin = pinFile(deps.store);
  }

  hasEnded(): boolean {
    const { deps, epoch } = this;
    return !!deps.getCurrentLeaderEpoch && (epoch === undefined || deps.getCurrentLeaderEpoch() !== epoch);
  }

  require(phase: string): void {
    if (this.hasEnded()) throw new Error(`Telegram topic provisioning lost leader ownership (${phase}).`);
    requirePinned(this.pin);
  }

  async persist(phase: string): Promise<void> {
    await this.deps.store.persist();
    this.require(phase);
  }
}

/**
 * Creates a topic in stages, and persists each before the next. Whoever leads after a crash then neither
 * loses the topic nor creates another.
 */
async function createTopic(
  ports: TelegramThreadsPorts,
  deps: TelegramTopicTargetProvisionerDeps,
  scope: Scope,
  { planned, inSlot }: NewTopic,
): Promise<TelegramTopicTargetRecord> {
  const CommitUnknown = requirePort(ports, "TelegramApiCommitUnknownError", "Creating a topic");
  const { store, topicChatId: chatId } = deps;
  scope.require("before-pending-intent");
  store.upsertPendingProvision(planned.pending);
  try {
    await store.persist();
  } catch (error) {
    // Telegram was never asked, so this attempt must not block the next.
    const { id } = planned.pending;
    if (scope.pin.isLeft()) await scope.pin.useLeftFile((file) => file.store.removeProvision(id));
    else store.removePendingProvision(id);
    throw error;
  }
  scope.require("after-pending-intent");
  // The persist gives the provision another slot if a second writer has taken this one.
  const saved = store.listPendingProvisions().find(({ id }) => id === planned.pending.id);
  const { pending, title, record } =
    saved && saved.slot !== planned.pending.slot ? inSlot(saved.slot) : planned;

  let threadId: number | undefined;
  try {
    scope.require("before-createForumTopic");
    // A second try could create a second topic.
    const topic = await deps.callApi<{ message_thread_id?: number }>(
      "createForumTopic",
      { chat_id: chatId, name: title },
      { maxAttempts: 1 },
    );
    threadId = topic.message_thread_id;
    if (threadId === undefined || !Number.isInteger(threadId)) {
      throw new CommitUnknown(
        "createForumTopic",
        new Error("Telegram createForumTopic returned no message_thread_id."),
      );
    }
    scope.require("after-createForumTopic");
    const target = { chatId, threadId };
    store.upsertPendingProvision({ ...pending, target });
    await scope.persist("after-pending-target");
    store.upsert({ ...record, target, status: "starting" });
    await scope.persist("after-starting-binding");
    const bound = store.upsert({ ...record, target });
    store.removePendingProvision(pending.id);
    await scope.persist("after-active-binding");
    return bound;
  } catch (error) {
    if (threadId !== undefined && (scope.hasEnded() || scope.pin.isLeft())) {
      const target = { chatId, threadId };
      if (scope.pin.isLeft()) await scope.pin.useLeftFile((file) => file.noteTopic(pending, target));
      else await store.recordPendingProvisionTargetRecovery(pending, target);
      throw error;
    }
    scope.require("failure-cleanup");
    const topicExists = threadId !== undefined;
    if (!topicExists && error instanceof CommitUnknown)
      store.upsertPendingProvision({ ...pending, status: "ambiguous" });
    else if (!topicExists) store.removePendingProvision(pending.id);
    try {
      await store.persist();
    } catch (saveError) {
      // Once there is a topic, the first failure is the one that explains its state.
      if (!topicExists) throw saveError;
    }
    throw error;
  }
}

export function createProvisioner(
  ports: TelegramThreadsPorts,
  deps: TelegramTopicTargetProvisionerDeps,
): TelegramTopicTargetProvisioner {
  return async (request) => {
    const scope = new Scope(deps);
    scope.require("start");
    const decision = decide(deps, request, scope.epoch);
    if (decision.kind === "recover") await scope.persist("after-recovered-binding");
    const record =
      decision.kind === "create" ? await createTopic(ports, deps, scope, decision) : decision.record;
    return { target: record.target, reused: decision.kind !== "create", record };
  };
}

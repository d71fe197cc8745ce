/** One thread file: its native store, and the steps of its loads and persists. */
import { native } from "../addon.js";
import type { Failure, PublishedDraft, StagedDraft, ThreadStore, UnsavedEdits } from "../binding.js";
import { createError } from "../errors.js";
import { guardCallbacks } from "../guard-callbacks.js";
import { unpackList } from "./crossing.js";
import type {
  TelegramBotStateSnapshot,
  TelegramThreadPendingProvision,
  TelegramThreadStatusSnapshot,
  TelegramThreadTarget,
  TelegramTopicTargetRecord,
  TelegramTopicTargetStoreOptions,
} from "./types.js";

/** How many times a persist starts over because another writer got in first. */
const MAX_ATTEMPTS = 100;

function unwrap<Result extends object | null | undefined>(outcome: Result | Failure): Result {
  if (outcome && "kind" in outcome) throw createError(outcome as Failure);
  return outcome as Result;
}

export class ThreadFile {
  readonly store: ThreadStore;
  status: TelegramThreadStatusSnapshot = {};
  /** False until the first load or persist, and again once another profile has been active. */
  isLoaded = false;
  /** The host asks for these about 135 times for each message, so they are fetched once for each revision. */
  #fetched: { revision: number; records?: TelegramTopicTargetRecord[]; bot?: TelegramBotStateSnapshot } = {
    revision: 0,
  };

  constructor(
    readonly path: string,
    private readonly clock: () => number,
  ) {
    this.store = new native.ThreadStore(path);
  }

  #cache() {
    const revision = this.store.revision();
    return this.#fetched.revision === revision ? this.#fetched : (this.#fetched = { revision });
  }

  records(): TelegramTopicTargetRecord[] {
    const records = (this.#cache().records ??= unpackList(this.store.records()));
    return records.map((record) => ({
      ...record,
      owner: { ...record.owner! },
      target: { ...record.target },
    }));
  }

  bot(): TelegramBotStateSnapshot {
    return { ...(this.#cache().bot ??= JSON.parse(this.store.bot()) as TelegramBotStateSnapshot) };
  }

  noteTopic(provision: TelegramThreadPendingProvision, target: TelegramThreadTarget): boolean {
    return this.store.noteTopic(
      createError,
      guardCallbacks,
      JSON.stringify(provision),
      JSON.stringify(target),
    );
  }

  async load(): Promise<void> {
    if (!this.store.hasUnsavedEdits()) return this.reload("keep");
    // pi-telegram does not read the file while there are unsaved edits, so it cannot fail here, and neither
    // may we. The next persist reports the error.
    if (!this.isLoaded) await this.reload("keep").catch(() => {});
  }

  async reload(unsaved: UnsavedEdits): Promise<void> {
    if (!this.store.peek()) unwrap(await this.store.read());
    this.#takeOn(unsaved);
  }

  #takeOn(unsaved: UnsavedEdits): void {
    // Like pi-telegram, call the clock only if there is a file, whose entries could have expired.
    this.store.load(createError, unsaved, this.store.hasSeenJson() ? this.clock() : 0);
    this.isLoaded = true;
  }

  /** Returns false if `commitPersist` refused. */
  async persist(options: TelegramTopicTargetStoreOptions): Promise<boolean> {
    const { store } = this;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (!store.peek()) unwrap(await store.read());
      if (!store.hasUnsavedEdits()) this.#takeOn("keep");
      const nowMs = this.clock();
      const draft = store.draft(createError, this.#statusTexts(), nowMs);
      this.isLoaded = true;
      const staged = draft && unwrap(await draft.stage());
      if (!staged) return true;
      const outcome = await commit(staged, options);
      if (outcome !== "overtaken") return outcome === "saved";
    }
    throw new Error(`Telegram thread file kept changing while it was being saved: ${this.path}`);
  }

  #statusTexts() {
    const { runtime, liveRoster, diagnostics } = this.status;
    const text = (part: unknown): string | undefined => JSON.stringify(part, null, 2);
    return { runtime: text(runtime), liveRoster: text(liveRoster), diagnostics: text(diagnostics) };
  }
}

async function commit(
  staged: StagedDraft,
  options: TelegramTopicTargetStoreOptions,
): Promise<"saved" | "overtaken" | "refused"> {
  /** `undefined` until `publish` has run, and `null` if the file had changed since the draft was made. */
  let published: PublishedDraft | null | undefined;
  const publish = (): void => {
    if (published === undefined) published = staged.commit(createError, guardCallbacks);
  };
  try {
    if (!options.commitPersist) publish();
    else if (!options.commitPersist(publish)) return "refused";
    return published === null ? "overtaken" : "saved";
  } finally {
    staged.discard();
    unwrap(await published?.settle(createError));
  }
}

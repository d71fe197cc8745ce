/** One thread file: its native store, and the steps of its loads and persists. */
import { native } from "../addon.js";
import type { Failure, ThreadStore, UnsavedEdits } from "../binding.js";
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
    const records = (this.#cache().records ??= unpackList(this.store.list("records")));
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
    const prefetch = this.store.prefetch();
    if (prefetch) await prefetch;
    this.store.load(createError, unsaved, this.clock);
    this.isLoaded = true;
  }

  /** Returns false if `commitPersist` refused. */
  async persist(options: TelegramTopicTargetStoreOptions): Promise<boolean> {
    const { store } = this;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const prefetch = store.prefetch();
      if (prefetch) await prefetch;
      // With nothing to save but the status, the file's threads are taken on as in any load.
      if (!store.hasUnsavedEdits()) store.load(createError, "keep", this.clock);
      const nowMs = this.clock();
      const staging = store.draftAndStage(createError, this.#statusTexts(), nowMs);
      this.isLoaded = true;
      const staged = unwrap(await staging);
      if (!staged) return true;
      let isOvertaken = false;
      const commit = (): void => void (isOvertaken = !staged.commit(createError, guardCallbacks));
      try {
        if (!options.commitPersist) commit();
        else if (!options.commitPersist(commit)) return false;
      } finally {
        unwrap(await staged.finish());
      }
      // If `commitPersist` never called `commit`, the edits stay unsaved for the next persist.
      if (!isOvertaken) return true;
    }
    throw new Error(`Telegram thread file kept changing while it was being saved: ${this.path}`);
  }

  #statusTexts() {
    const { runtime, liveRoster, diagnostics } = this.status;
    const text = (part: unknown): string | undefined => JSON.stringify(part, null, 2);
    return { runtime: text(runtime), liveRoster: text(liveRoster), diagnostics: text(diagnostics) };
  }
}

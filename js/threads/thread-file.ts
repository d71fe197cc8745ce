/** One thread file's native store, and the awaits of its loads and persists. */
import { addon } from "../addon.js";
import { createWireError as createError } from "../errors.js";
import type { NativeStore, StoreHost, TaskOutcome } from "./binding.js";
import type { TelegramThreadStatusSnapshot, TelegramTopicTargetStoreOptions } from "./types.js";
import { View } from "./view.js";

/** How many times a persist starts over because another writer got in first. */
const MAX_ATTEMPTS = 100;

function check(outcome: TaskOutcome): void {
  if (outcome) throw createError(...outcome, []);
}

export class ThreadFile {
  /** For calls that change nothing; the others go through {@link edit}. */
  readonly native: NativeStore;
  status: TelegramThreadStatusSnapshot = {};
  readonly view: View;
  /** Another profile has been active since the last read, so others may have led this one. */
  wasLeft = false;

  constructor(
    readonly path: string,
    private readonly host: StoreHost,
  ) {
    this.native = new addon.ThreadStore(path);
    this.view = new View(this.native);
  }

  /** The view is dropped afterwards, because the caller's clock may read the store in the middle. */
  edit<T>(change: (native: NativeStore) => T): T {
    try {
      return change(this.native);
    } finally {
      this.view.invalidate();
    }
  }

  async load(): Promise<void> {
    if (!this.wasLeft && !this.native.needsLoad()) return;
    const isMerging = this.native.hasUnsavedChanges();
    try {
      await this.reload(0);
    } catch (error) {
      // With unsaved changes pi-telegram does not read at all, so it cannot fail. `persist` will.
      if (!isMerging) throw error;
    }
  }

  /** Gives up the changes up to a mark. Later ones, such as those made during the read, are kept. */
  async reload(discardThrough: number): Promise<void> {
    if (!this.native.peek(false)) check(await this.native.read());
    this.edit((native) => native.adopt(this.host, discardThrough));
    this.wasLeft = false;
  }

  async persist(options: TelegramTopicTargetStoreOptions): Promise<void> {
    const { native } = this;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (!native.peek(true)) check(await native.read());
      if (!this.#plan()) return;
      check(await native.stage());
      if (!native.isStaged()) return;
      const outcome = this.#commit(options);
      if (outcome === "done") return;
      if (outcome === "lost") {
        await this.reload(native.mark());
        throw new Error("Telegram thread snapshot lost exact transport ownership before commit.");
      }
    }
    throw new Error(`Telegram thread file kept changing while it was being saved: ${this.path}`);
  }

  #plan(): boolean {
    this.edit((native) => native.catchUp(this.host));
    const nowMs = this.host.nowMs();
    const texts = Object.values(this.status).map((member) => JSON.stringify(member, null, 2));
    return this.edit((native) => native.plan(Object.keys(this.status), texts, nowMs));
  }

  #commit(options: TelegramTopicTargetStoreOptions): "done" | "overtaken" | "lost" {
    let wasOvertaken = false;
    const commit = (): void => {
      wasOvertaken ||= !this.native.commit(this.host);
    };
    try {
      if (!options.commitPersist) commit();
      else if (!options.commitPersist(commit)) return "lost";
      return wasOvertaken ? "overtaken" : "done";
    } finally {
      this.native.dropStaged();
    }
  }
}

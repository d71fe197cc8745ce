/** Each profile has a thread file of its own, and a store's `path` option says which is active. */
import { ThreadFile } from "./thread-file.js";
import type { TelegramTopicTargetStore, TelegramTopicTargetStoreOptions } from "./types.js";

export class Profiles {
  /**
   * The file that was selected last. The store's getters read from it, without asking which profile is active
   * now.
   */
  shown: ThreadFile;
  /** The shown file, and those that were left with unsaved edits or with calls under way. */
  readonly #open = new Map<string, { file: ThreadFile; calls: number }>();

  constructor(
    private readonly options: TelegramTopicTargetStoreOptions,
    private readonly clock: () => number,
  ) {
    this.shown = new ThreadFile("", clock);
  }

  activePath(): string {
    const { options } = this;
    return typeof options.path === "function" ? options.path() : options.path;
  }

  get hasSelected(): boolean {
    return this.#open.size > 0;
  }

  /** Makes the active profile's file the `shown` one, and returns it. */
  select(): ThreadFile {
    const [left, file] = [this.shown, this.#fileAt(this.activePath())];
    if (file === left) return file;
    this.shown = file;
    left.isLoaded = false;
    this.#closeIfIdle(left);
    return file;
  }

  /** Runs a call on one file, whichever profile becomes active meanwhile. */
  async use<Result>(call: (file: ThreadFile) => Result | Promise<Result>, path?: string): Promise<Result> {
    const file = path === undefined ? this.select() : this.#fileAt(path);
    const open = this.#open.get(file.path)!;
    open.calls++;
    try {
      return await call(file);
    } finally {
      open.calls--;
      this.#closeIfIdle(file);
    }
  }

  #fileAt(path: string): ThreadFile {
    if (!this.#open.has(path)) this.#open.set(path, { file: new ThreadFile(path, this.clock), calls: 0 });
    return this.#open.get(path)!.file;
  }

  #closeIfIdle(file: ThreadFile): void {
    const open = this.#open.get(file.path);
    if (file === this.shown || open?.file !== file || open.calls > 0 || file.store.hasUnsavedEdits()) return;
    this.#open.delete(file.path);
    file.store.close();
  }
}

/** Ties a provision or a rename to the file that it began with. */
export interface Pin {
  /** Whether the store has moved to another profile, whose bot and threads are not the pinned ones. */
  isLeft(): boolean;
  /** Reaches the pinned file once it is left, when the store's own methods no longer do. */
  useLeftFile(call: (file: ThreadFile) => unknown): Promise<unknown>;
}

/**
 * Set only while {@link pinFile} calls a store's `list`. Our own `list` answers through it with its
 * `Profiles`.
 */
let onList: ((profiles: Profiles) => void) | undefined;

export function announceList(profiles: Profiles): void {
  onList?.(profiles);
}

/**
 * Remembers which file is active, so that its caller can tell when the profile changes. Callers copy and
 * wrap stores, so ours cannot be recognised by identity. Instead this calls `list`, and ours answers through
 * `announceList`. For any other store no file is known, and `isLeft` is always false.
 */
export function pinFile(store: Partial<TelegramTopicTargetStore>): Pin {
  const found: Profiles[] = [];
  onList = (profiles) => found.push(profiles);
  try {
    store.list?.();
  } finally {
    onList = undefined;
  }
  const [profiles] = found;
  const path = profiles?.activePath();
  const isLeft = (): boolean =>
    !!profiles && (profiles.activePath() !== path || (profiles.hasSelected && profiles.shown.path !== path));
  return { isLeft, useLeftFile: (call) => profiles!.use(call, path) };
}

export function requirePinned(pin: Pin, work = "provisioning"): void {
  if (pin.isLeft()) throw new Error(`Telegram profile changed during topic ${work}.`);
}

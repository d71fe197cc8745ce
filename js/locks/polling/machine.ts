/**
 * The polling state machine. It keeps one rule: once calls settle, the host polls exactly while the
 * lease is held and watched.
 *
 *     lead ─────▶ starting ──▶ leading
 *                 starting ── fails ──▶ stopping ──▶ idle
 *                 starting, leading ── lease lost, conflict ──▶ standing-down ──▶ idle
 *     suspend ──▶ suspending ──▶ stopping ──▶ idle ──▶ suspended
 *
 * `lead` and `suspend` interrupt any state but `standing-down`. `suspend` waits for that to end, and callers
 * of `lead` must do so themselves. Every state is left through `#enter`, so the watcher runs in `starting`
 * and `leading` and in no other.
 *
 * The host's `startPolling` and `stopPolling` cannot be cancelled, so one may end after the machine has
 * moved on. A late start is undone by `#undoStartUp`, and a late stop by `#startAgain`.
 */
import type { TelegramLockContext } from "../types.js";
import { type Call, Calls } from "./calls.js";
import type { TelegramLockedPollingStartOptions as StartOptions } from "./types.js";
import { type Deps, watchLease } from "./watcher.js";

/** Where the polling runtimes of pi-telegram's generations differ. */
export interface PollingRules {
  /** Whether the event for a scheduled auto-start has a `mode`. */
  namesAutoStartMode: boolean;
  /** Whether `start` rejects with this error in an election. Any other error loses the election. */
  rejectsElection: (error: unknown) => boolean;
}

/** What the machine keeps of a term, from a call of `lead` until the next one, or until polling stops. */
interface Term {
  call: Call;
  ctx: TelegramLockContext;
  /** A copy of `ctx`, since Pi's context throws once its session has ended. */
  leader: TelegramLockContext;
  stopWatching: () => void;
  /** Whether a `stopPolling` has ended since this term last called `startPolling`. */
  wasStopped: boolean;
}

type State =
  | { name: "idle" }
  /** The lease is held and watched, while `onAcquired` and `startPolling` run. */
  | { name: "starting"; term: Term }
  | { name: "leading"; term: Term }
  /** A suspension waits for the auto-start to end, and will then stop polling. */
  | { name: "suspending" }
  /** `stopPolling` runs. */
  | { name: "stopping" }
  /** `stopPolling` runs because the lease is gone. */
  | { name: "standing-down"; done: Promise<void> }
  /** Idle after a suspension that nothing overlapped, so the host's transport is known to be unused. */
  | { name: "suspended" };

export class PollingMachine {
  readonly calls = new Calls();
  /** The latest auto-start, until it ends. */
  autoStart: Promise<void> | undefined;
  #state: State = { name: "idle" };
  /** How many runs of `lead` and `suspend` have not ended. */
  #unsettled = 0;

  constructor(
    readonly deps: Deps,
    readonly rules: PollingRules,
  ) {}

  get term(): Readonly<Term> | undefined {
    return "term" in this.#state ? this.#state.term : undefined;
  }

  /** What a start must wait for before it asks for the lease. */
  get standingDown(): Promise<void> | undefined {
    return this.#state.name === "standing-down" ? this.#state.done : undefined;
  }

  get isSuspended(): boolean {
    return this.#state.name === "suspended";
  }

  /** Whether no start-up or suspension is under way. */
  get isSettled(): boolean {
    return this.#unsettled === 0;
  }

  isLive(ctx: TelegramLockContext): boolean {
    return this.deps.isContextCurrent?.(ctx) ?? true;
  }

  /** Whether no call has come since this one, and its session goes on. */
  isCurrent(call: Call, ctx: TelegramLockContext): boolean {
    return call === this.calls.latest && this.isLive(ctx);
  }

  record(phase: string, error: unknown): void {
    this.deps.recordRuntimeEvent?.("lock", error, { phase });
  }

  /** Runs a callback whose failure must not interrupt what the machine is doing. */
  recordFailureOf(phase: string, callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.record(phase, error);
    }
  }

  announce(ctx: TelegramLockContext): void {
    this.deps.onTransportAvailabilityChanged?.();
    this.deps.updateStatus(ctx);
  }

  /** Numbers a start or an auto-start. This ends `suspended`, because even a follower uses the transport. */
  beginStart(): Call {
    if (this.isSuspended) this.#enter({ name: "idle" });
    return this.calls.addStart();
  }

  /**
   * Starts polling under a lease that the caller has acquired. It has succeeded if `this.term?.call` is
   * `call` afterwards.
   */
  async lead(
    call: Call,
    ctx: TelegramLockContext,
    options: StartOptions,
    leader = { cwd: ctx.cwd },
  ): Promise<void> {
    const isRestart = this.term !== undefined;
    const stopWatching = watchLease(this.deps, leader, () => this.#loseLease());
    const term = { call, ctx, leader, stopWatching, wasStopped: false };
    this.calls.giveControlTo(call);
    this.#enter({ name: "starting", term });
    this.#unsettled++;
    try {
      await this.#startUp(term, options, isRestart);
    } finally {
      this.#unsettled--;
    }
  }

  /** Stops polling, and keeps the lease without renewing it. */
  async suspend(): Promise<void> {
    // These come first, so that nothing has changed if one of them throws.
    this.deps.transportMonitor?.stop();
    this.deps.stopFollowerRegistration?.();
    const call = this.calls.addStop();
    if (!this.standingDown) this.#enter({ name: "suspending" });
    this.#unsettled++;
    try {
      if (this.autoStart) await this.autoStart;
      if (this.term) return;
      if (this.standingDown) return await this.standingDown;
      await this.#stopPolling();
      if (call === this.calls.latest && this.#unsettled === 1) this.#enter({ name: "suspended" });
    } finally {
      this.#unsettled--;
    }
  }

  /** Ends the term at once. Polling is stopped after `prepare`, in the same tick unless that is async. It must not fail. */
  standDown(prepare: () => Promise<void> | void, onStopError: (error: unknown) => void): Promise<void> {
    let finish: () => void;
    const done = new Promise<void>((resolve) => (finish = resolve));
    const stop = () => this.#stopPolling().catch(onStopError);
    this.#enter({ name: "standing-down", done });
    this.#stopMonitor();
    void (prepare()?.then(stop) ?? stop()).finally(() => {
      this.#enter({ name: "idle" });
      finish();
    });
    return done;
  }

  #enter(next: State): void {
    const { term } = this;
    this.#state = next;
    if (term !== this.term) term?.stopWatching();
  }

  async #startUp(term: Term, options: StartOptions, isRestart: boolean): Promise<void> {
    const { deps } = this;
    const { call, ctx, leader } = term;
    // A start-up goes on only while its term lasts. It is still wanted after a lost lease has ended that term,
    // and its caller is then told why.
    const goesOn = () => this.term === term && this.isLive(ctx);
    const isWanted = () => !this.calls.isOvertaken(call) && this.isLive(ctx);
    try {
      // An auto-start may resume a lease that has not been renewed for a while, or is gone by now.
      if (!deps.lock.refresh(leader)) return isRestart ? this.#loseLease() : this.#enter({ name: "idle" });
      await options.onAcquired?.();
      if (goesOn()) await this.#startPolling(term, options);
      // An earlier stop ended late and may have stopped this polling, so start it again. The options are left
      // out, because `forceFreshLeaderThread` would create a second thread.
      while (term.wasStopped && goesOn()) await this.#startPolling(term, {});
      if (goesOn() && deps.lock.owns(leader)) {
        this.#enter({ name: "leading", term });
        return deps.transportMonitor?.start(ctx);
      }
    } catch (error) {
      await this.#undoStartUp(term).catch((stopError: unknown) => this.record("startup-rollback", stopError));
      if (!isWanted()) return this.record("cancelled-start", error);
      this.recordFailureOf("startup-rollback", () => deps.lock.release());
      this.recordFailureOf("startup-rollback", () => deps.onTransportAvailabilityChanged?.());
      throw error;
    }
    // The start was overtaken, or has lost its lease or its session.
    if (this.standingDown && isWanted()) await this.standingDown;
    await this.#undoStartUp(term);
    if (isWanted()) deps.onTransportAvailabilityChanged?.();
  }

  /** Stops what a start-up may have started, unless a later term needs it or a suspension will stop it. */
  async #undoStartUp(term: Term): Promise<void> {
    if (this.term === term) this.#stopMonitor();
    else if (this.term || this.#state.name === "suspending") return;
    await this.#stopPolling();
  }

  #loseLease(): void {
    const phase = "ownership-loss";
    const notify = () => this.recordFailureOf(phase, () => this.deps.onTransportAvailabilityChanged?.());
    void this.standDown(notify, (error) => this.record(phase, error));
  }

  #stopMonitor(): void {
    this.recordFailureOf("monitor-stop", () => this.deps.transportMonitor?.stop());
  }

  #startPolling(term: Term, options: StartOptions): Promise<void> | void {
    term.wasStopped = false;
    return this.deps.startPolling(term.ctx, options);
  }

  async #stopPolling(): Promise<void> {
    const stopping: State = { name: "stopping" };
    if (!this.standingDown) this.#enter(stopping);
    try {
      await this.deps.stopPolling();
    } finally {
      if (this.#state === stopping) this.#enter({ name: "idle" });
      else this.#startAgain();
    }
  }

  /** A stop that ends during a later term may have stopped that term's polling. */
  #startAgain(): void {
    const state = this.#state;
    if (state.name === "starting") state.term.wasStopped = true;
    if (state.name !== "leading") return;
    const { call, ctx, leader } = state.term;
    this.lead(call, ctx, {}, leader).catch((error: unknown) => this.record("restart", error));
  }
}

/**
 * Numbers the calls on one polling runtime. Calls can overlap, and the latest one to take control decides
 * whether polling runs. The earlier ones are then overtaken, and give up at their next check.
 */

/** A call's place in the order. */
export type Call = number;

export class Calls {
  #latest: Call = 0;
  #latestStart: Call = 0;
  #latestStop: Call = 0;
  #inControl: Call = 0;

  get latest(): Call {
    return this.#latest;
  }

  /** Whether the latest call is a suspension or a conflict. */
  get endsInStop(): boolean {
    return this.#latest > this.#latestStart;
  }

  /** Adds a start or an auto-start. It may yet be refused, so it takes no control. */
  addStart(): Call {
    return (this.#latestStart = ++this.#latest);
  }

  /** Adds a suspension or a conflict, which takes control at once. */
  addStop(): Call {
    return (this.#inControl = this.#latestStop = ++this.#latest);
  }

  /** A start takes control once it has the lease. */
  giveControlTo(start: Call): void {
    this.#inControl = start;
  }

  hasStartAfter(call: Call): boolean {
    return this.#latestStart > call;
  }

  hasStopAfter(call: Call): boolean {
    return this.#latestStop > call;
  }

  /** Whether a later call has taken control. */
  isOvertaken(call: Call): boolean {
    return this.#inControl > call;
  }
}

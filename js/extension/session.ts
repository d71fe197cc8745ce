/** One session of Pi, as background work may use it. Pi's own context throws once its session has ended. */
import { printable } from "../cli/terminal.js";
import type { Level, PiContext } from "./pi.js";
import { type Place, placeOf } from "./place.js";

export class Session {
  readonly place: Place;
  readonly hasUI: boolean;
  #ctx: PiContext | undefined;

  constructor(ctx: PiContext) {
    this.#ctx = ctx;
    this.hasUI = ctx.hasUI;
    this.place = placeOf(ctx);
  }

  get isOpen(): boolean {
    return this.#ctx !== undefined;
  }

  end(): void {
    this.#ctx = undefined;
  }

  /** Each string is one line. Returns whether they were shown. */
  show(level: Level, lines: string[]): boolean {
    const text = lines.map(printable).join("\n");
    return this.#use((ctx) => (this.hasUI ? ctx.ui.notify(text, level) : console.error(text)));
  }

  async choose(title: string, options: string[]): Promise<string | undefined> {
    let answer: Promise<string | undefined> | undefined;
    this.#use((ctx) => (answer = ctx.ui.select(title, options)));
    return answer;
  }

  #use(action: (ctx: PiContext) => unknown): boolean {
    if (!this.#ctx) return false;
    try {
      action(this.#ctx);
      return true;
    } catch {
      // A program that embeds Pi can dispose of a session without the shutdown event.
      this.end();
      return false;
    }
  }
}

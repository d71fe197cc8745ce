/** Seeded choices. Recorded answers depend on them, so the sequence must be the same everywhere, for good. */
import { createHash } from "node:crypto";

export interface Dice {
  pick<const T>(...choices: T[]): T;
  /** True once in `times`. */
  oneIn(times: number): boolean;
}

export function createDice(seed: string): Dice {
  let throws = 0;
  const below = (limit: number) =>
    createHash("sha256").update(`${seed} ${throws++}`).digest().readUInt32BE() % limit;
  return {
    pick: (...choices) => choices[below(choices.length)]!,
    oneIn: (times) => below(times) === 0,
  };
}

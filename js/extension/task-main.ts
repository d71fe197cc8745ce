/** The program `dist/task.cjs`. It runs the task that its argument describes, and prints the answer. */
import { messageOf } from "../errors.js";
import { contextOf, type Place } from "./place.js";
import { type TaskName, type TaskOptions, type TaskResult, TASKS } from "./tasks.js";

export interface Request {
  name: TaskName;
  place: Place;
  options: TaskOptions;
}

export type Answer<Name extends TaskName> = { result: TaskResult<Name> } | { error: string };

function answer(value: Answer<TaskName>): void {
  // Pi may have quit meanwhile. The work is done, and the next Pi will see that.
  process.stdout.on("error", () => {}).write(JSON.stringify(value));
}

const { name, place, options }: Request = JSON.parse(process.argv[2]!);
TASKS[name](contextOf(place), options).then(
  (result) => answer({ result }),
  (error) => answer({ error: messageOf(error) }),
);

// Loads modules of a host with Pi's loader, twice as a /reload does, and prints who answers for each.
import { createJiti } from "jiti";

const IS_ORIGINAL = {
  locks: (module) => String(module.withTelegramFileTransaction).includes("isAbandoned"),
  threads: (module) => module.getTelegramTopicIdentityName("Alder") === "original",
};
let answers;
for (let load = 0; load < 2; load++) {
  const jiti = createJiti(import.meta.url, { moduleCache: false });
  answers = [];
  for (const path of process.argv.slice(2)) {
    const isOriginal = IS_ORIGINAL[/(\w+)\.[jt]s$/.exec(path)[1]](await jiti.import(path));
    answers.push(isOriginal ? "original" : "addon");
  }
}
console.log(answers.join(" "));

// Another Pi on the same state, which writes the admission section about 100 times a second: `<tree> <agent folder>`.
import { setTimeout as sleep } from "node:timers/promises";
import { admissionWriter } from "./fixtures.mjs";
import { load } from "./hosts.mjs";

const [tree = "", agent = ""] = process.argv.slice(2);
const write = admissionWriter(await load(tree), agent);
process.send?.("ready");
while (process.connected) {
  write();
  await sleep(5 + Math.random() * 10);
}

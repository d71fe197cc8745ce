/** `WORK PATH` prints by how many MiB the process grows during the work. */
import fs from "node:fs";
import { createTelegramTopicTargetStore } from "pi-telegram-native/threads";

const [work, path] = process.argv.slice(2);
let profile = 0;
const store = createTelegramTopicTargetStore({ path: () => `${path}.${profile}` });
const record = (threadId) => ({
  profileKey: `manual:${threadId}`,
  target: { chatId: 5005, threadId },
  status: "active",
  createdAtMs: 1,
  updatedAtMs: 1,
  threadName: "Atlas",
});

const WORK = {
  edits() {
    for (let at = 0; at < 100_000; at++) store.upsert({ ...record(1), instanceId: `instance-${at}` });
  },
  async profiles() {
    fs.writeFileSync(
      path,
      JSON.stringify({ version: 1, threads: Array.from({ length: 2600 }, (_, id) => record(id)) }),
    );
    for (profile = 1; profile <= 100; profile++) {
      fs.linkSync(path, `${path}.${profile}`);
      await store.load();
      if (!store.getByProfileKey("manual:2599")) throw new Error("The profile did not load.");
    }
  },
};

const before = process.memoryUsage.rss();
await WORK[work]();
console.log((process.memoryUsage.rss() - before) / 2 ** 20);

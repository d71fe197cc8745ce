import { expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.mjs";
import { follower, LISTS, NOW_MS, target, threadFile } from "../../threads/support/files.mjs";
import { bench, DIFFERENCES } from "./threads/differences.mjs";
import { native, original } from "./threads/sides.mjs";

test.for(Object.keys(DIFFERENCES))("the sides differ: %s", async (name) => {
  const [scenario, theirs, ours] = DIFFERENCES[name];
  expect(await scenario(bench(original, scratchFolder()))).toStrictEqual(theirs);
  expect(await scenario(bench(native, scratchFolder()))).toStrictEqual(ours);
});

async function loadWith(threads, path) {
  const store = threads.createTelegramTopicTargetStore({ path, getNowMs: () => NOW_MS });
  await store.load();
  return store;
}

test.for(["0.18.0", "0.36.10"])(
  "pi-telegram opens all that the addon saves on top of a file of %s",
  async (release) => {
    const file = threadFile(`written-by-${release}.json`);
    const ours = await loadWith(native, file.path);
    ours.markOfflineByInstanceId("600:f");
    ours.upsert(follower(60, { threadName: "Kite \ud83d", slot: "K" }));
    await ours.persist();
    await ours.recordPendingProvisionTargetRecovery(ours.listPendingProvisions().at(-1), target(61));
    const theirs = await loadWith(original, file.path);
    for (const method of [...LISTS, "getBotState"]) expect(theirs[method]()).toEqual(ours[method]());
    expect(theirs.listPendingProvisions().at(-1).target).toEqual(target(61));
  },
);

test("with the real reconciler, a named profile's topic outlasts restarts and a rewrite by pi-telegram", async () => {
  const file = threadFile("named-profile.json");
  const calls = [];
  const lead = async (instanceId) =>
    native.provisionOwnBusTopic({
      store: await loadWith(native, file.path),
      instanceId,
      cwd: "/srv/app",
      telegramProfile: "work",
      getAllowedUserId: () => 5005,
      callApi: async (method) => void calls.push(method),
      recordEvent() {},
    });
  expect((await lead("1:a")).target).toEqual(target(41));
  await (await loadWith(original, file.path)).persist();
  expect(file.json().threads[0].owner).not.toHaveProperty("telegramProfile");
  expect((await lead("2:b")).target).toEqual(target(41));
  expect([calls, file.json().threads[0].owner.telegramProfile]).toEqual([[], "work"]);
});

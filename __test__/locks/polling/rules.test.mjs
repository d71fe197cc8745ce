/** Where generation 0.28 differs from the module with no generation. */
import { bindTelegramLocks } from "pi-telegram-native/locks";
import { expect, test } from "vitest";
import { pollingHost, useFakeTimers } from "../../support/polling.mjs";
import { ctx, stateStorage } from "../../support/storages.mjs";

useFakeTimers();

function oldHost(overrides, store) {
  const host = pollingHost(overrides, store);
  const { createTelegramLockedPollingRuntime } = bindTelegramLocks({ generation: "0.28" });
  return { ...host, polling: createTelegramLockedPollingRuntime(host.deps) };
}

test("its auto-start names no mode, whatever the host can do", async () => {
  const { polling, lock, events } = oldHost({ restoreFollowerWithOwner() {} });
  lock.acquire(ctx);
  await polling.onSessionStart({}, ctx);
  const scheduled = {
    category: "lock",
    error: "Telegram auto-start scheduled",
    phase: "auto-start-scheduled",
  };
  expect(events).toStrictEqual([scheduled]);
});

test("its election never rejects, whatever the error", async () => {
  const { polling, store, phases } = oldHost({}, stateStorage());
  store.write("{");
  expect([(await polling.start(ctx, { election: {} })).ok, phases()]).toEqual([false, ["election"]]);
});

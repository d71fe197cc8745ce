/** A host with no `isContextCurrent`, whose context throws once its session has ended. */
import { expect, test, vi } from "vitest";
import { throwing } from "../../support/errors.mjs";
import { pollingHost, settle, useFakeTimers } from "../../support/polling.mjs";
import { ctx, storages } from "../../support/storages.mjs";

useFakeTimers();

const end = (context) => Object.defineProperty(context, "cwd", { get: throwing("ended") });

test.each(storages)("on %s, a runtime that never led owns nothing in an ended session", async (_, create) => {
  const { polling, lock, store, events, takeCalls } = pollingHost({}, create());
  // The entry is from before a reload. It has this process's PID, so the folders would be compared.
  store.plant({ pid: 1, ...ctx, instanceId: "old" });
  const context = { ...ctx };
  await polling.onSessionStart({}, context);
  end(context);
  await settle();
  expect([lock.owns(context), takeCalls(), vi.getTimerCount()]).toEqual([false, [], 0]);
  expect(events.at(-1)).toEqual({ category: "lock", error: "ended", phase: "auto-start" });
});

test("an election in an ended session is lost", async () => {
  const { polling, lock, phases } = pollingHost();
  expect((await polling.start(end({}), { election: {} })).ok).toBe(false);
  expect([lock.getState().kind, phases()]).toEqual(["inactive", ["election"]]);
});

test("a session that ends in onAcquired is not read again, and its polling is watched", async () => {
  const { polling, takeCalls } = pollingHost();
  const context = { ...ctx };
  expect((await polling.start(context, { onAcquired: () => void end(context) })).ok).toBe(true);
  expect([takeCalls()[0], vi.getTimerCount()]).toEqual(["start", 2]);
});

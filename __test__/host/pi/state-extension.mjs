// A Pi extension around the locks module of the newest generation, for a tree that has nothing else.
// It has no bot and no thread store. To "answer" is to lead and write, and the topics are a stored list.
import * as locks from "./lib/locks.js";
import * as paths from "./lib/paths.js";

export default function (pi) {
  const statePath = paths.resolveTelegramStatePath();
  const { transact, assertAuthority } = locks.createTelegramRuntimeStateAccess(paths.resolveAgentDir());
  const lock = locks.createTelegramLockRuntime({
    statePath,
    stateTransaction: transact,
    assertStateAuthority: assertAuthority,
    instanceId: `${process.pid}:${Date.now()}`,
  });
  let isPolling = false;
  const polling = locks.createTelegramLockedPollingRuntime({
    lock,
    hasBotToken: () => true,
    resetDamagedState: (assertCurrent) =>
      locks.resetDamagedTelegramRuntimeState(statePath, undefined, assertCurrent, transact),
    startPolling: () => void (isPolling = true),
    stopPolling: async () => void (isPolling = false),
    updateStatus() {},
  });

  pi.registerCommand("telegram-connect", { handler: (_args, ctx) => polling.start(ctx) });
  pi.registerCommand("polling", { handler: (_args, ctx) => ctx.ui.notify(String(isPolling)) });
  // Merges members into the workspace section, and shows the result.
  pi.registerCommand("store", {
    handler(members, ctx) {
      const merge = (current) => {
        const value = { ...current, ...JSON.parse(members) };
        return { value, result: value };
      };
      const { result } = lock.publishStateSectionIfOwned("workspace", merge, { isCurrent: () => isPolling });
      ctx.ui.notify(JSON.stringify(result ?? null));
    },
  });
}

// One Pi process, reduced to the host's own polling runtime and its storage, joined as its extension joins them.
// The host's bus is stood in for by a socket on which a leader answers.
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const [root, name] = process.argv.slice(2);
const [locks, paths] = ["locks", "paths"].map((module) =>
  createRequire(import.meta.url)(join(root, "dist", "lib", `${module}.js`)),
);
const ctx = { cwd: `/work/${name}` };
const session = { get: () => ctx, getGeneration: () => 1, isCurrent: () => true };
const statePath = paths.resolveTelegramStatePath();
const socketOf = (instanceId) => join(paths.resolveAgentDir(), `${instanceId}.sock`);

const { transact: stateTransaction, assertAuthority } = locks.createTelegramRuntimeStateAccess(
  paths.resolveAgentDir(),
);
const journal = locks.createTelegramLeaderJournalPathResolver({
  getNamedJournalPath: () => lock.getJournalPath(),
  getSessionId: () => name,
  getProfileName: () => undefined,
});
const lock = locks.createTelegramLockRuntime({
  key: locks.createTelegramLockKeyResolver({ getActiveProfileName: () => undefined }),
  statePath,
  stateTransaction,
  assertStateAuthority: assertAuthority,
  instanceId: name,
  busSecret: `secret of ${name}`,
  staleHeartbeatMs: locks.TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS,
  legacyLocksPath: paths.resolveLegacyTelegramOwnersPath(),
  createJournalPath: () => journal.createJournalPath(),
});
const captureAuthority = locks.createTelegramOwnedStateAuthorityCapture(lock, session);

const answers = (leader) =>
  new Promise((resolve) => {
    const socket = connect(socketOf(leader.instanceId)).setTimeout(5000);
    const settle = (answer) => () => (socket.destroy(), resolve(answer));
    socket.on("data", settle(true)).on("error", settle(false)).on("timeout", settle(false));
  });

rmSync(socketOf(name), { force: true });
createServer((socket) => socket.on("error", () => {}).end("here")).listen(socketOf(name));

const polling = locks.createTelegramLockedPollingRuntime({
  lock,
  hasBotToken: () => true,
  resetDamagedState: (assertCurrent) =>
    locks.resetDamagedTelegramRuntimeState(statePath, undefined, assertCurrent, stateTransaction),
  startPolling: () => void process.send({ isPolling: true }),
  stopPolling: async () => void process.send({ isPolling: false }),
  registerFollowerWithOwner: (_ctx, leader) => answers(leader),
  proveOwnerUnresponsive: async (leader) => !(await answers(leader)),
  updateStatus() {},
});

/** Adds one to this member's count in a section, and answers with the new count. */
function count(current = {}) {
  const result = (current[name] ?? 0) + 1;
  return { value: { ...current, [name]: result }, result };
}

function write() {
  const options = { stateTransaction, isCurrent: () => true };
  process.send({
    admission: locks.mutateTelegramRuntimeStateSection(statePath, "default", "admission", count, options),
  });
  const isCurrent = captureAuthority();
  for (const section of isCurrent ? ["workspace", "runtime"] : []) {
    try {
      const { committed, result } = lock.publishStateSectionIfOwned(section, count, { isCurrent });
      if (committed) process.send({ [section]: result });
    } catch (error) {
      // The original's authority check fails when its read races another member's write.
      if (error.code !== "authority-changed") throw error;
    }
  }
}

// Stopping between two transactions leaves the guard free. Nobody can replace a frozen holder of that.
process.on("message", () => process.kill(process.pid, "SIGSTOP"));
process.on("disconnect", () => process.exit());
process.send({
  hasAddon: process.report.getReport().sharedObjects.some((path) => path.includes("pi-telegram-native.")),
});

await polling.start(ctx);
setInterval(write, 50);
for (;;) {
  await sleep(200);
  const { kind, lock: expectedOwner } = lock.getState();
  if (kind === "active-here" || (kind === "active-elsewhere" && (await answers(expectedOwner)))) continue;
  await polling.start(ctx, { election: { expectedOwner, unresponsive: kind === "active-elsewhere" } });
}

/** `pi-telegram-native/threads`: the thread store of pi-telegram's `lib/threads.ts`, and its functions. */
import { basename, join } from "node:path";
import { pathsFrom } from "../paths.js";
import { provisionOwnTopic } from "./own-topic.js";
import * as portless from "./portless.js";
import type {
  TelegramOwnTopicProvisionDeps,
  TelegramOwnTopicProvisionResult,
  TelegramReconciliationPlan,
  TelegramThreadsPorts,
  TelegramTopicTargetProvisioner,
  TelegramTopicTargetProvisionerDeps,
} from "./provision-types.js";
import { createProvisioner } from "./provisioner.js";

export * from "./portless.js";
export type * from "./provision-types.js";
export type * from "./types.js";

/** The functions of this module. */
export type TelegramThreads = typeof portless & {
  getTelegramStatePath: typeof getTelegramStatePath;
  getTelegramTopicTargetsPath: typeof getTelegramTopicTargetsPath;
  createTelegramTopicTargetProvisioner: typeof createTelegramTopicTargetProvisioner;
  provisionOwnBusTopic: typeof provisionOwnBusTopic;
};

/** This module's functions, using a host's own ports. Bind again on each load of the host. */
export function bindTelegramThreads(ports: TelegramThreadsPorts = {}): TelegramThreads {
  const paths = pathsFrom(ports.paths);
  function threadFilePath(agentDir = paths("resolveAgentDir")(), profileName?: string): string {
    const path = paths("resolveTelegramProfileTempFilePath")("state", "json", agentDir, profileName);
    // Without the host's paths, `path` is in the layout of 0.52, where that name is the version-2 state. So
    // the file name is moved to the folder that 0.36.10 uses.
    return ports.paths?.resolveTelegramProfileTempFilePath
      ? path
      : join(agentDir, "tmp", "telegram", basename(path));
  }
  return {
    ...portless,
    getTelegramStatePath: threadFilePath,
    getTelegramTopicTargetsPath: threadFilePath,
    createTelegramTopicTargetProvisioner: (deps) => createProvisioner(ports, deps),
    // The cast is safe because the plans given to the callbacks come from the host's reconciler, whose types
    // `deps` names.
    provisionOwnBusTopic: (deps) => provisionOwnTopic(ports, deps as TelegramOwnTopicProvisionDeps),
  };
}

const unbound = bindTelegramThreads();

/** A profile's thread file: `<agentDir>/tmp/telegram/state[.<profile>].json`. */
export function getTelegramStatePath(agentDir?: string, profileName?: string): string {
  return unbound.getTelegramStatePath(agentDir, profileName);
}

/** The same as {@link getTelegramStatePath}. */
export function getTelegramTopicTargetsPath(agentDir?: string, profileName?: string): string {
  return unbound.getTelegramTopicTargetsPath(agentDir, profileName);
}

/**
 * Returns a function that finds an instance a thread, and creates a topic if there is none.
 * Creating one needs the `TelegramApiCommitUnknownError` port: see {@link bindTelegramThreads}.
 */
export function createTelegramTopicTargetProvisioner(
  deps: TelegramTopicTargetProvisionerDeps,
): TelegramTopicTargetProvisioner {
  return unbound.createTelegramTopicTargetProvisioner(deps);
}

/**
 * Has the host's reconciler clean up after earlier leaders, then provisions the leader's own thread.
 * Resolves to `undefined` if no user is paired. It needs the host's ports: see {@link bindTelegramThreads}.
 */
export function provisionOwnBusTopic<TPlan extends TelegramReconciliationPlan, TMachineState>(
  deps: TelegramOwnTopicProvisionDeps<TPlan, TMachineState>,
): Promise<TelegramOwnTopicProvisionResult | undefined> {
  return unbound.provisionOwnBusTopic(deps);
}

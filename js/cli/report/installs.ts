/** The state of each install, as `status` shows it. */
import { type Condition, conditionOf, readManifest } from "../installs/condition.js";
import type { Context } from "../installs/context.js";
import type { Install, Keeper } from "../installs/install.js";
import { standingAttempt } from "../installs/pending.js";
import { recordOf } from "../installs/records.js";

export interface InstallReport {
  path: string;
  version: string;
  keeper: Keeper;
  /** False when a swap was refused, and neither the host nor the addon has changed since. */
  supported: boolean;
  refusal?: string;
  condition: Condition;
  addonVersion?: string;
}

export function reportInstall(context: Context, install: Install): InstallReport {
  const { root, version, keeper } = install;
  const condition = conditionOf(install, recordOf(context, install).wish === "swap");
  const attempt = standingAttempt(context, install);
  const refusal = attempt?.result === "refused" ? attempt.reason : undefined;
  const addonVersion = condition === "swapped" ? readManifest(root).addonVersion : undefined;
  return { path: root, version, keeper, supported: refusal === undefined, refusal, condition, addonVersion };
}

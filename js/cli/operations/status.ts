import { type Context, existingAgentFolders } from "../installs/context.js";
import { findInstalls } from "../installs/find.js";
import { loadInspector } from "../report/inspector.js";
import { reportInstall } from "../report/installs.js";
import type { Inspector } from "../report/stored.js";
import type { Status } from "../report/tables.js";

/** Loading tests the binary in another process, which a caller that reads again and again need not repeat. */
export async function readStatus(context: Context, directory?: string, loaded?: Inspector): Promise<Status> {
  const inspector = loaded ?? (await loadInspector(context));
  const installs = await findInstalls(context, directory);
  return {
    installs: installs.map((install) => reportInstall(context, install)),
    agents: existingAgentFolders(context).map((folder) => inspector.inspect(folder)),
  };
}

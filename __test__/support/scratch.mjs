import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** The addon's background thread may still be adding a last-good copy, and Node 20's own retries list no new files. */
export const removeFolder = (folder) =>
  vi.waitFor(() => rmSync(folder, { recursive: true, force: true }), { timeout: 20_000 });

/** An empty folder that is removed when the running test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ptn-")));
  onTestFinished(() => removeFolder(folder));
  return folder;
}

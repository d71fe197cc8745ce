// Changes that a later release or a local patch could make, planted in the real modules.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { snapshot } from "../../cli/support/sandbox.mjs";
import { copyOf, load, TREES } from "./tree.mjs";

/** To a new entry, and to the list of the names that the version-2 state allows. */
const addMember = (text) => text + (text.startsWith("{") ? 'host: "h", ' : '"host",');

/** The name, a pattern with its replacement, what the refusal must say, and the first generation to have the pattern. */
const REFUSED = [
  [
    "a lease member",
    /\{ pid, (?=cwd: ctx)|"busSecret",(?=\s+"journalPath",?\s*\];)/g,
    addMember,
    /acquire .*host/,
  ],
  ["an option", /const pid = options\.pid/, "options.leaseTtlMs; $&", /reads the option "leaseTtlMs"/],
  ["an option of acquire", /acquireOptions\.election &&/, "!acquireOptions.dryRun && $&", /option "dryRun"/],
  ["the guard's path", /\}\.transaction`/g, "}.guard`", /locks differently.*\.guard/],
  ["a member of the owner file", /acquiredAtMs: Date\.now\(\),/, '$& host: "h",', /locks differently.*host/],
  ["a method", /getStatusLabel: \(\) =>\s+format/, "handOver() {}, $&", /Only pi-telegram has: handOver\./],
  [
    "a file's mode",
    /mode: 0o600,\s+\}\);\s+(renameSync|options\.onPub)/g,
    "mode: 0o400 }); $1",
    /writes differently/,
  ],
  [
    "the rule for a stale heartbeat",
    /heartbeatMs > options/,
    "heartbeatMs >= options",
    /answers differently|calls back/,
  ],
  ["the rule for one owner", /current\.leaderEpoch === expected\.leaderEpoch/, "true", /differently/],
  ["the cutover's folder", /telegram-kernel-cutover/, "telegram-cutover", /for a cutover/, "0.59.3"],
];

describe.for(TREES)("pi-telegram $version", (tree) => {
  const file = tree.modules.at(-1);

  test.for(REFUSED.filter(([, , , , first = ""]) => tree.generation >= first))(
    "is refused with a change to %s",
    ([, pattern, replacement, message]) => {
      const { root, swap } = copyOf(tree);
      const source = readFileSync(join(root, file), "utf8");
      expect(source).toMatch(pattern);
      writeFileSync(join(root, file), source.replace(pattern, replacement));
      const before = snapshot(root);

      expect(swap()).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
      expect(snapshot(root)).toEqual(before);
    },
  );

  test("is swapped with a new export and another polling runtime, and keeps both", () => {
    const { root, swap } = copyOf(tree);
    appendFileSync(
      join(root, file),
      'export const added = 1;\ncreateTelegramLockedPollingRuntime = () => "patched";\n',
    );
    writeFileSync(
      join(root, "package.json"),
      JSON.stringify({ ...load(join(tree.path, "package.json")), version: "0.99.0" }),
    );

    expect(swap()).toMatchObject({ status: 0 });
    const locks = load(join(root, file));
    expect([locks.added, locks.createTelegramLockedPollingRuntime()]).toEqual([1, "patched"]);
  });

  test.runIf(tree.generation === "0.28")("keeps a patched polling runtime and a patched thread store", () => {
    const { root, swap } = copyOf(tree);
    appendFileSync(join(root, file), 'createTelegramLockedPollingRuntime = () => "patched";\n');
    appendFileSync(join(root, "lib", "threads.ts"), "// A patch.\n");

    expect(swap()).toMatchObject({ status: 0, stdout: expect.stringContaining("thread store stays") });
    expect(load(join(root, file)).createTelegramLockedPollingRuntime()).toBe("patched");
    expect(existsSync(join(root, "lib", "threads.unswapped.ts"))).toBe(false);
  });
});

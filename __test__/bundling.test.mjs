import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { fromRoot } from "../scripts/build/project.mjs";
import { writeSamples } from "../scripts/host/manual.mjs";
import { scratchFolder } from "./support/scratch.mjs";

test.skipIf(process.platform === "win32")(
  "a bundle that is made as the manual says reaches the addon",
  () => {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(fromRoot(), join(cwd, "node_modules", "pi-telegram-native"));
    const source = `import { withTelegramFileTransaction } from "pi-telegram-native/locks";
    console.log(withTelegramFileTransaction("guard", (): string => "held"));`;
    writeFileSync(join(cwd, "index.ts"), source);
    writeSamples(cwd, "bundle.sh");
    const env = { ...process.env, PATH: fromRoot("node_modules", ".bin") + delimiter + process.env.PATH };
    execFileSync("sh", ["bundle.sh"], { cwd, env, stdio: "pipe" });
    expect(execFileSync(process.execPath, ["dist/index.mjs"], { cwd, encoding: "utf8" })).toBe("held\n");
  },
);

// Later hosts are compiled, and Pi's reload alone would keep their old modules.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { hostFiles, writeTree } from "../../cli/support/host.mjs";
import { NPM_INSTALL } from "../../cli/support/sandbox.mjs";
import { HOST_ENTRIES } from "../../extension/support/host-entry.mjs";
import { findBun } from "../pi/bun.mjs";
import { createMachine } from "../pi/machine.mjs";
import { expectAfter, expectNotice, PIS } from "./support.mjs";

async function startWith(ourPackage, version, runtime) {
  const machine = await createMachine();
  const files = hostFiles("0.51.0");
  const manifest = { ...JSON.parse(files["package.json"]), pi: { extensions: ["./dist/index.js"] } };
  writeTree(join(machine.agent, NPM_INSTALL), {
    ...files,
    ...HOST_ENTRIES,
    "package.json": JSON.stringify(manifest),
  });
  const packages = [`npm:${manifest.name}`, ourPackage(machine.scratch)];
  writeFileSync(join(machine.agent, "settings.json"), JSON.stringify({ packages }));
  return machine.start("alpha", undefined, { cli: PIS[version](), runtime, mode: "" });
}

test.for([
  ["0.84", "Node"],
  ["1.x", "Node"],
  ["1.x", "Bun"],
])("in Pi %s on %s, a reload takes a compiled host to the addon and back", async ([version, runtime]) => {
  const pi = await startWith(() => fromRoot(), version, runtime === "Bun" ? findBun() : undefined);
  await expectNotice(pi, "will be active after /reload");
  await expectAfter(pi, "/telegram-who", "who: original");
  await expectAfter(pi, "/reload-now", "is active in pi-telegram");
  await expectAfter(pi, "/telegram-who", "who: addon");
  await pi.command("/reload-now");
  await expectAfter(pi, "/telegram-who", "who: addon");
  await expectAfter(pi, "/telegram-native restore", "Restored");
  await expectAfter(pi, "/reload-now", "You restored it");
  await expectAfter(pi, "/telegram-who", "who: original");
});

test.for(Object.keys(PIS))(
  "Pi %s starts with a clone that is not built, and says what to do",
  async (version) => {
    const unbuiltClone = (scratch) => {
      for (const name of ["package.json", "pi-telegram-native.mjs"])
        cpSync(fromRoot(name), join(scratch, "clone", name));
      return join(scratch, "clone");
    };
    const pi = await startWith(unbuiltClone, version);
    await expectNotice(pi, "npm run build");
    await expectAfter(pi, "/telegram-who", "who: original");
  },
);

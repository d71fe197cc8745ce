// Follows those of doctor's next steps that use Pi's package commands.
import { globSync, readdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fromRoot } from "../../../scripts/build/project.mjs";
import { createMachine } from "../pi/machine.mjs";
import { userOf } from "../pi/user.mjs";
import { run, Sources } from "./sources.mjs";
import { expectAfter, expectNotice, packageManager, PIS } from "./support.mjs";

async function installHostFrom(route) {
  const machine = await createMachine();
  const sources = new Sources(join(machine.scratch, "sources"));
  await sources.listen();
  onTestFinished(() => sources.close());
  const manage = packageManager(PIS[0.84](), machine, sources);
  const source = await sources.release(route, "0.36.10");
  await manage("install", source);
  machine.run("swap");
  return { machine, sources, manage, source };
}

async function reinstall(manage, source, { nextStep }) {
  expect(nextStep).toContain("run pi remove and then pi install");
  expect((await manage("list")).stdout).toContain(source);
  for (const command of ["remove", "install"]) await manage(command, source);
}

test.for(["npm", "git", "kit"])("a host from %s that has lost a module is fetched afresh", async (route) => {
  const { machine, manage, source } = await installHostFrom(route);
  const user = userOf(machine);
  const pi = await user.start("alpha");
  rmSync(globSync(join(machine.agent, "**", "locks.unswapped.ts"))[0]);
  await manage("install", source);
  const problem = await user.find("install-broken");

  await reinstall(manage, source, problem);
  expect(user.paste(problem)).toContain("Type /reload");
  await pi.command("/reload-now");
  await user.expectNothingLost();
});

test("this package is fetched afresh when its own binary is damaged", async () => {
  const { machine, sources, manage } = await installHostFrom("npm");
  const tarballs = join(machine.scratch, "tarballs");
  await run(process.execPath, [fromRoot("scripts", "pack.mjs"), tarballs]);
  for (const file of readdirSync(tarballs)) await sources.publish(join(tarballs, file));
  const source = "npm:pi-telegram-native";
  await manage("install", source);
  const packages = join(machine.agent, "npm", "node_modules");
  const user = userOf(machine, { program: join(packages, "pi-telegram-native", "dist", "cli.cjs") });
  await user.start("alpha");
  truncateSync(globSync(join(packages, "@pi-telegram-native", "*", "*.node"))[0], 20_000);
  await manage("install", source);

  await reinstall(manage, source, await user.find("addon"));
  await user.expectNothingLost();
});

test("inside Pi a step is a slash command, which works as it is printed", async () => {
  const { machine, manage } = await installHostFrom("npm");
  await manage("install", fromRoot());
  const user = userOf(machine);
  const pi = await user.start("alpha");
  await expectNotice(pi, "is active in pi-telegram");
  await machine.settle();
  for (const [harm, outcome] of [
    [() => writeFileSync(user.path("state.json"), "{"), "Fixed: Put the last good copy back"],
    [() => rmSync(globSync(join(machine.agent, "npm", "**", "swap.json"))[0]), "Swapped pi-telegram"],
  ]) {
    harm();
    await expectAfter(pi, "/telegram-native doctor", "Problems found: 1");
    await expectAfter(pi, /Next step: Run: (\/[^(\n]*)/.exec(pi.notices.at(-1))[1].trim(), outcome);
  }
  await user.expectNothingLost();
});

#!/usr/bin/env node
/** The command line. Nothing imported from here may load the binary: `restore` must work without it. */
import { parseArgs } from "node:util";
import { version } from "../../package.json";
import { messageOf } from "../errors.js";
import { type Command, COMMANDS, type Invocation } from "./commands.js";
import { terminalCommand, terminalContext } from "./installs/context.js";
import { hasCode } from "./installs/files.js";
import { print, printError, table } from "./terminal.js";

const PROGRAM = "pi-telegram-native";

class UsageError extends Error {}

function overview(): string[] {
  return [
    `Usage: ${PROGRAM} <command> [DIR] [options]`,
    "",
    ...table(
      ["COMMAND", "WHAT IT DOES"],
      [...COMMANDS].map(([name, { summary }]) => [name, summary]),
    ),
    "",
    "Each command has --help, and --version prints the version.",
  ];
}

function help(name: string, command: Command): string[] {
  return [
    `Usage: ${PROGRAM} ${name} [DIR] [options]`,
    "",
    ...command.description,
    "",
    "DIR is the folder of a pi-telegram install. Without it, every install that can be found is used.",
    "",
    ...table(
      ["OPTION", "WHAT IT DOES"],
      Object.entries({ ...command.flags, help: "Show this text" }).map(([flag, text]) => [`--${flag}`, text]),
    ),
  ];
}

function parse(name: string, command: Command, args: string[]): Invocation {
  const { tokens, positionals } = parseArgs({ args, strict: false, allowPositionals: true, tokens: true });
  const flags = new Set<string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const flag = token.rawName === "-h" ? "help" : token.name;
    if (flag !== "help" && !Object.hasOwn(command.flags, flag)) {
      throw new UsageError(
        `${name} has no option "${token.rawName}". See: ${terminalCommand(name, "--help")}`,
      );
    }
    if (token.value !== undefined) throw new UsageError(`${token.rawName} takes no value.`);
    flags.add(flag);
  }
  if (positionals.length > 1) {
    throw new UsageError(`${name} takes one folder at most. Put quotes around a path with spaces.`);
  }
  // An unset shell variable must not widen the command to the current folder or to every install.
  if (positionals[0] === "") throw new UsageError("DIR is empty.");
  return { directory: positionals[0], flags };
}

async function main([name = "--help", ...args]: string[]): Promise<boolean> {
  const command = COMMANDS.get(name);
  if (command) {
    const invocation = parse(name, command, args);
    if (!invocation.flags.has("help")) return command.run(terminalContext(), invocation);
    print(help(name, command));
  } else if (name === "--help" || name === "-h" || name === "help") print(overview());
  else if (name === "--version") print(version);
  else
    throw new UsageError(`Unknown command "${name}". The commands are ${[...COMMANDS.keys()].join(", ")}.`);
  return true;
}

// The reader of a pipe may leave early, as `head` does.
process.stdout.on("error", (error) => {
  if (!hasCode(error, "EPIPE")) throw error;
  process.exit();
});

main(process.argv.slice(2)).then(
  (succeeded) => (process.exitCode = succeeded ? 0 : 1),
  (error: unknown) => {
    printError(`${PROGRAM}: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  },
);

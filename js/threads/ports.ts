import type { TelegramThreadsPorts } from "./provision-types.js";

export function requirePort<Name extends keyof TelegramThreadsPorts>(
  ports: TelegramThreadsPorts,
  name: Name,
  purpose: string,
): NonNullable<TelegramThreadsPorts[Name]> {
  const port = ports[name];
  if (port) return port;
  throw new TypeError(
    `${purpose} needs the host's ${name} port. Pass it to bindTelegramThreads, and use the functions that it returns.`,
  );
}

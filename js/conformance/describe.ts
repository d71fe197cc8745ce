/** Values as text that keeps what JSON would lose: `undefined` members, classes and an error's cause. */

function describeMembers(members: [string, unknown][]): string {
  return `{${members.map(([name, member]) => `${name}: ${describe(member)}`).join(", ")}}`;
}

function describeError(error: Error): string {
  const { cause, errors, syscall, code } = error as AggregateError & NodeJS.ErrnoException;
  // The engine words these, and each engine and version has its own words.
  if (syscall) return `Error ${code}`;
  if (error instanceof SyntaxError || error instanceof TypeError) return error.name;
  // The addon's timeout goes on to name the holder.
  const message = error.message.replace(/^(Timed out acquiring .*?\.transaction).*/su, "$1");
  // The cause of a guard's refusal can be of a class that is private to the host's reader.
  const shownCause = code === "guard-unverifiable" ? undefined : cause;
  const members = Object.entries({ ...error, name: error.name, message, cause: shownCause, errors })
    .filter(([, member]) => member !== undefined)
    .toSorted(([one], [other]) => (one < other ? -1 : 1));
  return `${error.constructor.name} ${describeMembers(members)}`;
}

export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(describe).join(", ")}]`;
  if (value instanceof Error) return describeError(value);
  const isPlain = Object.getPrototypeOf(value) === Object.prototype;
  return `${isPlain ? "" : `${value.constructor?.name} `}${describeMembers(Object.entries(value))}`;
}

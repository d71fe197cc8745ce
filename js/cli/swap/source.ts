/** What a swap has to know about the text of a host module. */
import { posix } from "node:path";
import { init, parse } from "es-module-lexer";
import { relocatedOf } from "../installs/layout.js";

export interface Source {
  /** The values that the module exports. */
  exports: string[];
  /** The specifier that the module imports `name` from, if it does. */
  originOf(name: string): string | undefined;
  /** The text for `relocatedOf(file)`, if the module looks at its own name. */
  relocated: string | undefined;
}

export async function readSource(file: string, text: string): Promise<Source> {
  await init();
  const [imports, exports] = parse(text, file);

  const [ownName, newName] = [file, relocatedOf(file)].map((path) => JSON.stringify(posix.basename(path)));
  let relocated = text;
  for (const { end } of imports.filter(({ type }) => type === "import-meta").toReversed()) {
    const rest = relocated.slice(end).replace(/^\.(?:url|filename)\b/u, `$&.replace(${newName}, ${ownName})`);
    relocated = relocated.slice(0, end) + rest;
  }

  return {
    // An overloaded function is declared once for each signature.
    exports: [
      ...new Set(exports.flatMap((it) => (it.type === "reexport-all" || it.typeOnly ? [] : it.name))),
    ],
    originOf(name) {
      const mention = new RegExp(`[{,]\\s*${name}\\s*[,}]`, "u");
      const origin = imports.find(
        (it) =>
          it.type === "static" && !it.typeOnly && mention.test(text.slice(it.importStart, it.importEnd)),
      );
      return origin?.specifier ?? undefined;
    },
    relocated: relocated === text ? undefined : relocated,
  };
}

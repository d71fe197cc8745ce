/**
 * Runs a host's module on any Node, from TypeScript or JavaScript, compiled by the library that Pi uses.
 * What it imports is loaded only when used. The polling runtime's imports reach much of the host, which
 * would take many seconds to compile, and packages that exist only inside Pi.
 */
import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { createJiti } from "jiti/static";

type Exports = Record<string, unknown>;

export interface LoadedModule {
  exports: Exports;
  /** Imports as the module does. */
  require(specifier: string): Exports;
}

/** Loads `text` as though it were the file at `path`, which may hold a shim by now. */
export function loadModule(path: string, text: string, loaded = new Map<string, Exports>()): LoadedModule {
  const jiti = createJiti(path, { fsCache: false });
  const loadNow = (specifier: string): Exports => {
    if (!/^\..*\.[jt]s$/u.test(specifier)) return jiti(specifier);
    const file = jiti.resolve(specifier);
    return loaded.get(file) ?? loadModule(file, readFileSync(file, "utf8"), loaded).exports;
  };
  const require = (specifier: string): Exports => {
    if (isBuiltin(specifier)) return createRequire(path)(specifier);
    let real: Exports | undefined;
    const force = () => (real ??= loadNow(specifier));
    return new Proxy(
      {},
      {
        get: (_, name: string) => name === "__esModule" || force()[name],
        // `export *` lists the members.
        ownKeys: () => Object.keys(force()),
        getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
      },
    );
  };
  const exports = {};
  loaded.set(path, exports);
  const code = jiti.transform({ source: text, filename: path, ts: path.endsWith(".ts") });
  new Function("exports", "require", code)(exports, require);
  return { exports, require };
}

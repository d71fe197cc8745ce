// One CommonJS bundle holds the library, so `import` and `require` share its classes. Every other
// entry point only names a part of it.
import { writeFileSync } from "node:fs";
import { generateDtsBundle } from "dts-bundle-generator";
import { build } from "esbuild";
import ts from "typescript";
import { fromRoot } from "./project.mjs";

const ENTRY_SOURCES = {
  index: fromRoot("js", "index.ts"),
  locks: fromRoot("js", "locks", "index.ts"),
  threads: fromRoot("js", "threads", "index.ts"),
  "owner-lock": fromRoot("js", "owner-lock", "index.ts"),
};

/** @returns {(source: string) => { values: string[], types: string[] }} */
function createExportLister() {
  const program = ts.createProgram(Object.values(ENTRY_SOURCES), {
    module: ts.ModuleKind.Preserve,
    noLib: true,
    types: [],
  });
  const checker = program.getTypeChecker();
  /** @param {ts.Symbol} symbol */
  const isValue = (symbol) =>
    (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).flags &
    ts.SymbolFlags.Value;
  return (source) => {
    const file = program.getSourceFile(source);
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${source} is not a module`);
    const symbols = checker.getExportsOfModule(module);
    return {
      values: symbols.filter(isValue).map((symbol) => symbol.name),
      types: symbols.filter((symbol) => !isValue(symbol)).map((symbol) => symbol.name),
    };
  };
}

function writeEntryPoints() {
  const listExports = createExportLister();
  /** @type {(name: string, ...lines: string[]) => void} */
  const write = (name, ...lines) => writeFileSync(fromRoot("dist", name), `${lines.join("\n")}\n`);
  for (const [entry, source] of Object.entries(ENTRY_SOURCES)) {
    const { values, types } = listExports(source);
    const declared = [...values, ...types.map((name) => `type ${name}`)];
    const declarations = `export { ${declared.join(", ")} } from "../index.js";`;
    write(`${entry}.d.mts`, declarations);
    write(
      `${entry}.mjs`,
      // Node would scan an imported CommonJS file for its exports, which takes longer than running it.
      'import { createRequire } from "node:module";',
      `export const { ${values.join(", ")} } = createRequire(import.meta.url)("./index.cjs");`,
    );
    if (entry === "index") continue;
    write(`${entry}.d.cts`, declarations);
    write(
      `${entry}.cjs`,
      'const all = require("./index.cjs");',
      ...values.map((name) => `exports.${name} = all.${name};`),
    );
  }
}

function writeDeclarations() {
  const bundles = generateDtsBundle(
    [{ filePath: ENTRY_SOURCES.index, output: { noBanner: true, exportReferencedTypes: false } }],
    { preferredConfigPath: fromRoot("tsconfig.json") },
  );
  writeFileSync(fromRoot("index.d.ts"), `// Built from js/ by \`npm run build\`.\n${bundles.join("")}`);
}

export async function buildBundles() {
  await build({
    entryPoints: {
      index: ENTRY_SOURCES.index,
      cli: fromRoot("js", "cli", "main.ts"),
      judge: fromRoot("js", "cli", "swap", "judge", "main.ts"),
      extension: fromRoot("js", "extension", "index.ts"),
      task: fromRoot("js", "extension", "task-main.ts"),
    },
    outdir: fromRoot("dist"),
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    target: "node20",
  });
  writeEntryPoints();
}

export async function buildJavaScript() {
  await buildBundles();
  writeDeclarations();
}

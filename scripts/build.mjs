// Builds dist/ from a fresh clone: dependencies, the addon, the JavaScript and the types.
import { existsSync } from "node:fs";
import { fromRoot, npm } from "./build/project.mjs";

if (!existsSync(fromRoot("node_modules", "esbuild"))) npm(["ci", "--ignore-scripts", "--include=dev"]);

// Imported late, because they need the dependencies installed above.
const { buildAddon } = await import("./build/addon.mjs");
const { buildJavaScript } = await import("./build/javascript.mjs");

await buildAddon();
await buildJavaScript();

import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";

test("the published types follow the generation, and refuse an async callback under a guard", () => {
  const sample = fileURLToPath(new URL("../fixtures/types/locks.mts", import.meta.url));
  const program = ts.createProgram([sample], { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
  const describe = ({ file, start, messageText }) =>
    `line ${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`;
  expect(program.getSemanticDiagnostics(program.getSourceFile(sample)).map(describe)).toEqual([]);
});

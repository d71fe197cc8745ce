import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "vitest";
import { errorWithCode } from "../../support/errors.mjs";
import { filesIn } from "./harness.mjs";
import { expectAgreement, outcomeOf } from "./locks/compare.mjs";

const oneOf = fc.constantFrom;

const FORMS = {
  absent() {},
  file: (path, text) => fs.writeFileSync(path, text),
  folder: (path, text) => (fs.mkdirSync(path), fs.writeFileSync(join(path, "inside"), text)),
  "empty folder": (path) => fs.mkdirSync(path),
};

function renameFailingWith(codes, calls) {
  const left = [...codes];
  return (from, to) => {
    calls.push([from, to]);
    const code = left.shift();
    if (code) throw errorWithCode(code);
    fs.renameSync(from, to);
  };
}

test("a rename is retried alike", () =>
  expectAgreement({
    scenarios: fc.record({
      codes: fc.option(fc.array(oneOf("EPERM", "EBUSY", "EACCES", "ENOENT", "EIO"), { maxLength: 6 })),
      attempts: oneOf(undefined, -1, 0, 1, 2, 7),
      ends: fc.tuple(...Array(2).fill(oneOf(...Object.keys(FORMS)))),
    }),
    runs: 400,
    reaches: ["ENOTEMPTY", "EISDIR", '"returned":false', '"returned":true'],
    play(locks, folder, { codes, attempts, ends }) {
      const [paths, calls] = [["from", "to"].map((name) => join(folder, name)), []];
      ends.forEach((form, index) => FORMS[form](paths[index], String(index)));
      const options = {
        attempts,
        retryDelayMs: 0,
        rename: codes ? renameFailingWith(codes, calls) : undefined,
      };
      return [outcomeOf(() => locks.renameTelegramPathWithRetry(...paths, options)), calls, filesIn(folder)];
    },
  }));

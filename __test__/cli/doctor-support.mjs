import { expect } from "vitest";
import { snapshot } from "./support/sandbox.mjs";

export const problemsIn = (box, options) =>
  JSON.parse(box.run(["doctor", "--json"], options).stdout).problems;

/** Expects that problem alone, and that looking changed nothing. Returns the problem. */
function expectProblem(box, kind, { fixable }) {
  const before = snapshot(box.home);
  const problems = problemsIn(box);
  expect(problems).toMatchObject([{ kind, fixable }]);
  expect(problems[0].nextStep).not.toContain("npx");
  expect(snapshot(box.home)).toEqual(before);
  return problems[0];
}

/** Runs `--fix`, and expects it to change nothing. */
function fixNothing(box) {
  const before = snapshot(box.home);
  const result = box.run(["doctor", "--fix"]);
  expect(snapshot(box.home)).toEqual(before);
  return result;
}

export function expectNoProblem(box) {
  expect(fixNothing(box)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Problems found: none\n$/),
  });
}

export function expectFixed(box, kind) {
  const problem = expectProblem(box, kind, { fixable: true });
  expect(problem.nextStep).toMatch(/^Run: .* doctor --fix/);
  expect(box.run(["doctor", "--fix"])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Fixed: /m),
  });
  return problem;
}

export function expectLeftAlone(box, kind) {
  const problem = expectProblem(box, kind, { fixable: false });
  expect(fixNothing(box)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Problem: .+\n  .+\n  Next step: .+\n\nProblems found: 1\n$/m),
  });
  return problem;
}

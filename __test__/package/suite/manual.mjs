import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PACKAGE_ROOT, test } from "../support/harness.mjs";

/** The anchors that GitHub and npm give a page's headings. */
function anchorsOf(page) {
  return [...readFileSync(page, "utf8").matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link of the manual leads to a file and a heading in the installed package", () => {
  const pages = readdirSync(PACKAGE_ROOT, { recursive: true }).filter(
    (name) => name.endsWith(".md") && !name.startsWith("node_modules"),
  );
  const links = pages.flatMap((page) => {
    const text = readFileSync(join(PACKAGE_ROOT, page), "utf8");
    return [...text.matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, target]) => ({ page, target }));
  });
  const broken = links.filter(({ page, target }) => {
    const [file, anchor] = target.split("#");
    const path = join(PACKAGE_ROOT, file ? join(dirname(page), file) : page);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  assert.ok(links.some(({ page }) => page === "README.md"));
  assert.deepEqual(broken, []);
});

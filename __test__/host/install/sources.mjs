// Where Pi installs from: an npm registry and a git repository, both on one loopback port.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { requireCheckout } from "../../../scripts/host/checkout.mjs";
import { pointAtMock } from "../pi/machine.mjs";

export const run = promisify(execFile);
export const HOST = "@llblab/pi-telegram";
export const KIT = "@llblab/pi-kit";

const writeManifest = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));

/** The checkout's files under another version, with no dependencies to fetch: Pi supplies them all. */
function copyHostAs(version, folder) {
  const manifest = JSON.parse(readFileSync(join(requireCheckout(), "package.json"), "utf8"));
  for (const name of ["index.ts", "api", "lib", "skills"]) {
    cpSync(join(requireCheckout(), name), join(folder, name), { recursive: true });
  }
  const { name, type, pi, exports } = manifest;
  writeManifest(folder, { name, version, type, pi, exports });
  pointAtMock(folder);
}

export class Sources {
  #folder;
  #packages = new Map();
  #server = createServer((request, response) => this.#serve(request, response));

  constructor(folder) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Makes a tarball the latest version of its package. */
  async publish(tarball) {
    const manifest = JSON.parse((await run("tar", ["-xOzf", tarball, "package/package.json"])).stdout);
    const { name, version } = manifest;
    const integrity = `sha512-${createHash("sha512").update(readFileSync(tarball)).digest("base64")}`;
    cpSync(tarball, join(this.#folder, "tarballs", basename(tarball)));
    const dist = { tarball: `${this.url}/tarballs/${basename(tarball)}`, integrity };
    const versions = { ...this.#packages.get(name)?.versions, [version]: { ...manifest, dist } };
    this.#packages.set(name, { name, "dist-tags": { latest: version }, versions });
  }

  /** Releases the host by the route `npm`, `git` or `kit`, and returns the source to give `pi install`. */
  async release(route, version) {
    if (route === "git") return this.#commit(version);
    const folder = join(this.#folder, "package");
    rmSync(folder, { recursive: true, force: true });
    copyHostAs(version, route === "kit" ? join(folder, "node_modules", HOST) : folder);
    if (route === "kit") {
      const pi = { extensions: [`./node_modules/${HOST}/index.ts`] };
      writeManifest(folder, {
        name: KIT,
        version,
        pi,
        dependencies: { [HOST]: version },
        bundleDependencies: [HOST],
      });
    }
    const tarball = join(this.#folder, `${route}-${version}.tgz`);
    await run("tar", ["-czf", tarball, "-C", this.#folder, "package"]);
    await this.publish(tarball);
    return `npm:${route === "kit" ? KIT : HOST}`;
  }

  async #commit(version) {
    const work = join(this.#folder, "work");
    const repository = join(this.#folder, "llblab", "pi-telegram.git");
    copyHostAs(version, work);
    const identity = [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.invalid",
      "-c",
      "commit.gpgSign=false",
    ];
    const git = (...args) =>
      run("git", [...identity, `--git-dir=${repository}`, `--work-tree=${work}`, ...args]);
    await run("git", ["init", "--bare", "--initial-branch=main", repository]);
    await git("add", "--all");
    await git("commit", "--message", version);
    // With these, git can clone from a server of plain files, in a few requests.
    await git("repack", "-a", "-d");
    await git("update-server-info");
    return `${this.url}/llblab/pi-telegram.git`;
  }

  async #serve(request, response) {
    const { pathname } = new URL(request.url, this.url);
    const listing = this.#packages.get(decodeURIComponent(pathname.slice(1)));
    const body = listing
      ? JSON.stringify(listing)
      : await readFile(join(this.#folder, pathname)).catch(() => {});
    response.writeHead(body ? 200 : 404, { "cache-control": "no-store" }).end(body);
  }
}

// Preloaded into the command line: a volume that keeps no modes or times, as a FAT or SMB mount.
const fs = require("node:fs");

for (const name of ["chmodSync", "utimesSync"]) {
  fs[name] = (path) => {
    throw Object.assign(new Error(`EPERM: operation not permitted, ${name} '${path}'`), { code: "EPERM" });
  };
}

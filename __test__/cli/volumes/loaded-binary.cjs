// Preloaded into the command line: Windows, while a process has loaded the file whose inode is LOADED_INODE.
// That file can be renamed. It cannot be deleted, and a folder that holds it cannot be renamed.
const fs = require("node:fs");
const { join } = require("node:path");

function holdsBinary(path) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false, bigint: true });
  if (!stats?.isDirectory()) return String(stats?.ino) === process.env.LOADED_INODE;
  return fs.readdirSync(path).some((name) => holdsBinary(join(path, name)));
}

function refuse(name, isRefused) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    if (!isRefused(path)) return real(path, ...rest);
    throw Object.assign(new Error(`EPERM: operation not permitted, ${name} '${path}'`), { code: "EPERM" });
  };
}

refuse("rmSync", holdsBinary);
refuse("renameSync", (path) => holdsBinary(path) && fs.lstatSync(path).isDirectory());

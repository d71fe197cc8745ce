/**
 * A command's private folder inside the host: on the same file system, so that each finished file can be
 * renamed into place. It also keeps two commands apart, which could otherwise lose an original between
 * them. The addon's guard cannot do that here, because `restore` has to work without the binary.
 */
import { randomInt, randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmSync,
} from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, sha256, unlessUnreadable } from "../installs/files.js";
import { ALL_MODULES, WORK_FOLDER_PREFIX } from "../installs/layout.js";
import { keepOwner } from "../installs/ownership.js";
import { TRASH_PREFIX, trashIn, workFoldersIn } from "../installs/traces.js";

const WAIT_MS = 120_000;
/** No command works this long, so the PID on an older folder has passed to another process. */
const ABANDONED_AFTER_MS = 300_000;

/** Fails unless the root, and the folder of each module, can be changed. */
export function requireWritable(root: string): void {
  for (const folder of [root, ...ALL_MODULES.map(({ file }) => dirname(join(root, file)))].filter(
    existsSync,
  )) {
    try {
      accessSync(folder, constants.W_OK);
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      throw new Error(`${folder} is not writable (${code}). Run this as a user who can change it.`, {
        cause,
      });
    }
  }
}

/** Takes a file or a folder out of use in one step. It is deleted when the work ends. */
export function discard(root: string, name: string): void {
  renameSync(join(root, name), join(root, `${TRASH_PREFIX}${randomUUID()}`));
}

/** Windows lets a loaded binary be renamed but not deleted. Such a file stays for a later command. */
export function emptyTrash(root: string): void {
  for (const name of trashIn(root)) {
    try {
      rmSync(join(root, name), { recursive: true, force: true });
    } catch {
      continue;
    }
  }
}

/** A PID means nothing on another machine, or in another container. */
function pidSpace(): string {
  return sha256(`${hostname()} ${unlessUnreadable(() => readlinkSync("/proc/self/ns/pid"))}`).slice(0, 8);
}

function processExists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}

function isAtWork(root: string, name: string): boolean {
  const [pid, space = pidSpace()] = name.slice(WORK_FOLDER_PREFIX.length).split(".");
  const stats = lstatSync(join(root, name), { throwIfNoEntry: false });
  if (!stats || Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_AFTER_MS) return false;
  return space !== pidSpace() || processExists(Number(pid));
}

function removeWorkFolder(root: string, name: string): void {
  try {
    discard(root, name);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
  emptyTrash(root);
}

/** Waits until no other command works in the install. */
export async function withWorkFolder<T>(root: string, work: (folder: string) => T | Promise<T>): Promise<T> {
  const name = `${WORK_FOLDER_PREFIX}${process.pid}.${pidSpace()}.${randomUUID().slice(0, 8)}`;
  const others = () => workFoldersIn(root).filter((found) => found !== name);
  const findRival = () => others().find((other) => isAtWork(root, other));
  for (const deadline = performance.now() + WAIT_MS; ; await sleep(randomInt(20, 200))) {
    const rival = findRival();
    if (rival && performance.now() > deadline) {
      throw new Error(`Another swap or restore is at work here. If none is, delete ${join(root, rival)}.`);
    }
    if (rival) continue;
    mkdirSync(join(root, name));
    try {
      keepOwner(join(root, name));
      // Each command looks again after it has made its own folder, so of two at least one sees the other.
      const found = others();
      if (found.some((other) => isAtWork(root, other))) continue;
      for (const abandoned of found) removeWorkFolder(root, abandoned);
      return await work(join(root, name));
    } finally {
      removeWorkFolder(root, name);
    }
  }
}

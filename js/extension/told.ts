/** Remembers the last notice about each install, so that a user who starts Pi all day reads it once. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readFields } from "../cli/installs/files.js";
import { keepOwner } from "../cli/installs/ownership.js";
import { OWN_FOLDER } from "../cli/installs/records.js";
import type { Notice } from "./notice.js";
import type { Session } from "./session.js";

/** This module outlives a reload, and so does this. */
let toldHere: string | undefined;

/** A lost or torn write only repeats a notice, so the file needs no lock, and a failure is no matter. */
function remember(file: string, told: Record<string, unknown>): void {
  const current = Object.entries(told).filter(([subject]) => existsSync(subject));
  try {
    if (mkdirSync(dirname(file), { recursive: true, mode: 0o700 })) keepOwner(dirname(file));
    writeFileSync(file, JSON.stringify(Object.fromEntries(current)), { mode: 0o600 });
    keepOwner(file);
  } catch {}
}

/** `subject` is the folder that the notice is about. An error is told in every session. */
export function tellOnce(session: Session, subject: string, notice: Notice): void {
  const { level, lines, isOfThisPi } = notice;
  // Without a screen, a notice would end up in a script's output. It keeps until there is one.
  if (!session.hasUI && level !== "error") return;
  const text = lines.join("\n");
  const file = join(session.place.agent, OWN_FOLDER, "told.json");
  const told = readFields(file);
  const isNews = toldHere === undefined ? isOfThisPi || told[subject] !== text : toldHere !== text;
  if ((isNews || level === "error") && !session.show(level, lines)) return;
  toldHere = text;
  if (session.hasUI && isNews) remember(file, { ...told, [subject]: text });
}

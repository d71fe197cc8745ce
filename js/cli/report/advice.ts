const NAMED_PROFILE =
  "/reload disconnects a named profile: if you use one, follow it with /telegram-connect <profile>.";
const COST_OF_QUITTING =
  'Quitting Pi deletes its Telegram topic, unless "Thread cleanup" is off in the Settings that the bot shows ' +
  "(threads.automaticCleanup in telegram.json).";

/** `pi install` alone finds the package in place, and leaves its files as they are. */
export const REINSTALL = "run pi remove and then pi install, each with the source that pi list shows.";

/** How a running Pi comes to use a change. Whatever would cost a topic says so. */
export const ADVICE = {
  reload: [
    "Type /reload in each running Pi for this to take effect. That keeps its Telegram topic.",
    NAMED_PROFILE,
  ],
  /** Node keeps a compiled module for the life of the process, unless our extension has it loaded afresh. */
  compiled: [
    "A running Pi that has the pi-telegram-native package takes this up at /reload, and keeps its Telegram topic.",
    NAMED_PROFILE,
    "Any other Pi takes it up at its next start, and there is no hurry.",
    COST_OF_QUITTING,
  ],
  /** A process never unloads a binary. */
  restart: [
    "A running Pi keeps the addon that it has until its next start, and there is no hurry. /reload is not enough.",
    'Type /reload only in a Pi that said "the addon did not load".',
    NAMED_PROFILE,
    COST_OF_QUITTING,
  ],
};

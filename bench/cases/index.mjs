import { calls, otherCalls } from "./calls.mjs";
import { messages, otherMessages } from "./messages.mjs";

/** The rows that the manual shows. */
export const MAIN_CASES = [...messages, ...calls];

export const ALL_CASES = [...MAIN_CASES, ...otherMessages, ...otherCalls];

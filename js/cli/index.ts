/**
 * What Pi's extension shares with the command line. Operations return data, and never print or exit. The
 * check that runs at every start of Pi is apart from these, in `installs/pending.ts`.
 */
export { examine, type Findings, formatFindings } from "./operations/doctor.js";
export { formatOutcomes, hasSucceeded, type Outcome } from "./operations/outcome.js";
export { restoreInstalls } from "./operations/restore.js";
export { readStatus } from "./operations/status.js";
export { swapInstalls, swapPending } from "./operations/swap.js";
export { formatStatus, type Status } from "./report/tables.js";

/** The lease's key when no profile is active. */
export const TELEGRAM_LOCK_KEY = "default";
/** The `staleHeartbeatMs` that pi-telegram uses. */
export const TELEGRAM_BUS_LEADER_STALE_HEARTBEAT_MS = 8000;
/** How often a leader checks that it still holds the lease. */
export const TELEGRAM_OWNERSHIP_CHECK_MS = 1000;
/** How often a leader writes its heartbeat. */
export const TELEGRAM_OWNERSHIP_REFRESH_MS = 2000;
/** How many checks of the lease may throw in a row. One more stops polling. */
export const TELEGRAM_OWNERSHIP_CHECK_FAILURE_TOLERANCE = 2;

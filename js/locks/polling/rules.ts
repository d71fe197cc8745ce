/** Where the polling runtimes of pi-telegram's generations differ. */
export interface PollingRules {
  /** Whether the event for a scheduled auto-start has a `mode`. */
  namesAutoStartMode: boolean;
  /** Whether `start` rejects with this error in an election. Any other error loses the election. */
  rejectsElection: (error: unknown) => boolean;
}

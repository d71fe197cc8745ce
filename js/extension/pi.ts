/** The part of Pi's extension API that we use. It is the same in Pi 0.84 and 1.x. */

export type Level = "info" | "warning" | "error";

/** Every member throws once the session has ended. */
export interface PiContext {
  cwd: string;
  hasUI: boolean;
  isProjectTrusted(): boolean;
  ui: {
    notify(message: string, level: Level): void;
    select(title: string, options: string[]): Promise<string | undefined>;
  };
}

export interface Pi {
  on(
    event: "session_start" | "session_shutdown",
    handler: (event: { reason: string }, ctx: PiContext) => void,
  ): void;
  registerCommand(
    name: string,
    command: {
      description: string;
      getArgumentCompletions(prefix: string): { value: string; label: string }[];
      handler(args: string, ctx: PiContext): Promise<void>;
    },
  ): void;
  getCommands(): { name: string; source: string; sourceInfo: { path: string } }[];
}

import type { TaskDescription } from "../plan/task/description.ts";
import type { TaskOutcome } from "../plan/task/outcome.ts";

/** Where tasks run. */
export interface Launcher {
  /** How many tasks may run at once. */
  readonly slots: number;
  readonly memoryMb: number;
  /** How long after its launch an attempt is given up. */
  readonly timeoutMs: number;
  launch(description: TaskDescription): Launch;
  /** Waits for an attempt that an earlier driver launched. Gives `undefined` if attempts end with their driver. */
  adopt(description: TaskDescription): Launch | undefined;
  /** Lets go of every process and connection. */
  close(): Promise<void>;
}

export interface Launch {
  /** Never rejects: a failure is an outcome too. */
  readonly outcome: Promise<TaskOutcome>;
  /** Says that the outcome is no longer needed. The attempt may run on, and may still give one. */
  stop(): void;
}

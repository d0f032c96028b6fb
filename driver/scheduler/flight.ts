import type { TaskDescription } from "../../plan/task/description.ts";
import type { TaskOutcome } from "../../plan/task/outcome.ts";
import type { Deferred } from "../promises.ts";
import type { Stage } from "./stage.ts";

/** A task that is ready to run. */
export interface Order {
  /** An earlier driver's attempt is adopted only under the same key. */
  readonly key: string;
  readonly stage: Stage;
  readonly partition: number;
  readonly revision: number;
  readonly worker?: string;
  isWanted(): boolean;
  /** Whether its plan still holds, so that an attempt may start. */
  isPlanCurrent(): boolean;
  describe(attemptId: string): TaskDescription;
}

export interface Landing {
  readonly outcome: TaskOutcome;
  readonly revision: number;
}

/** One try at an order, from its place in the queue to its landing. */
export interface Flight {
  readonly order: Order;
  readonly landing: Deferred<Landing | undefined>;
  attempts: number;
  hasBackup?: boolean;
  hasLanded?: boolean;
  /** Called when there is room. It calls `Slots.take`, unless the task is no longer wanted. */
  call(): void;
}

export const mayStart = (order: Order): boolean => order.isWanted() && order.isPlanCurrent();

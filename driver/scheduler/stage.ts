import type { TaskProducts } from "../../plan/task/outcome.ts";
import type { RDD } from "../../rdd/rdd.ts";
import type { StageInfo } from "../report/report.ts";
import type { Shelf } from "./shelf.ts";
import type { TaskPlan } from "./task-plan.ts";

export interface StageDefinition {
  readonly kind: StageInfo["kind"];
  readonly shelf: Shelf;
  readonly tasks: number;
  /** The RDDs that its tasks compute, parents first. */
  readonly members: readonly RDD<unknown>[];
  label(): string;
  /** Plans a task from the products that there are now. `width` is how many of them run at once. */
  plan(task: number, width: number): TaskPlan;
  /** The partition that a task computes, if it is not the task's own index. */
  partitionOf?(task: number): number;
  /** Gets the output of each finished attempt that is not kept. */
  discard?(output: TaskProducts["output"]): void;
}

/** Tasks that do the same to different partitions. */
export interface Stage extends StageDefinition {
  /** How many of its tasks may run at once. */
  readonly width: number;
  /** Whether its tasks are known to call something outside, so that a backup would repeat the calls. */
  readonly callsOut: boolean;
  /** Set when its first task is ready. */
  id?: number;
}

/** A run of one stage's tasks, from `from` up to but not including `to`. */
export interface Need {
  readonly stage: Stage;
  readonly from: number;
  readonly to: number;
}

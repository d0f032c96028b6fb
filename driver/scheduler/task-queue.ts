import TinyQueue from "tinyqueue";
import type { Launcher } from "../launcher.ts";
import type { TaskSpec } from "./task-set.ts";

/** How far down the queue to look for a task whose cache is in an idle worker. */
const LOOK_AHEAD = 8;

export interface QueuedTask {
  readonly spec: TaskSpec;
  /** Called when there is room. It takes a slot, unless the task is no longer wanted. */
  start(): void;
}

/**
 * One stage's ready tasks, the lowest partition first. That puts a retry ahead of the rest, so a stage that will fail
 * does so early. It also makes a merge stage finish column by column, so its readers need not wait for all of it.
 */
export class TaskQueue {
  private readonly launcher: Launcher;
  private readonly tasks = new TinyQueue<QueuedTask>([], (a, b) => a.spec.partition - b.spec.partition);

  constructor(launcher: Launcher) {
    this.launcher = launcher;
  }

  get isEmpty(): boolean {
    return this.tasks.length === 0;
  }

  add(task: QueuedTask): void {
    this.tasks.push(task);
  }

  take(): QueuedTask {
    const passed: QueuedTask[] = [];
    while (passed.length < LOOK_AHEAD && !this.isEmpty && this.isWorkerBusy(this.tasks.peek()!))
      passed.push(this.tasks.pop()!);
    const chosen = passed.length === LOOK_AHEAD || this.isEmpty ? passed.shift() : this.tasks.pop();
    for (const task of passed) this.add(task);
    return chosen!;
  }

  private isWorkerBusy({ spec: { preferredWorker } }: QueuedTask): boolean {
    return preferredWorker !== undefined && this.launcher.isIdle?.(preferredWorker) === false;
  }
}

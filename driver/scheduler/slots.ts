import type { Clock } from "../clock.ts";
import type { Launcher } from "../launcher.ts";
import { afterGettingThrough, afterThrottling, allowedAt, isHopeless, UNTHROTTLED } from "../policies/throttle.ts";
import { type QueuedTask, TaskQueue } from "./task-queue.ts";
import type { TaskSet } from "./task-set.ts";

/** Decides when each ready task may start: within the launcher's room, its stage's width, and any throttling. */
export class Slots {
  private readonly launcher: Launcher;
  private readonly clock: Clock;
  private readonly queues = new Map<TaskSet, TaskQueue>();
  private readonly runningBySet = new WeakMap<TaskSet, number>();
  private running = 0;
  private throttle = UNTHROTTLED;
  private isPaused = false;

  constructor(launcher: Launcher, clock: Clock) {
    this.launcher = launcher;
    this.clock = clock;
  }

  get isThrottled(): boolean {
    return this.throttle.streak > 0;
  }

  /** Whether nothing has got through for so long that waiting is no use. */
  get isStarved(): boolean {
    return this.running === 0 && isHopeless(this.throttle, this.clock.now());
  }

  enqueue(task: QueuedTask): void {
    const { set } = task.spec;
    if (!this.queues.has(set)) this.queues.set(set, new TaskQueue(this.launcher));
    this.queues.get(set)!.add(task);
    this.startTasks();
  }

  hasRoomFor(set: TaskSet): boolean {
    const allowed = Math.min(this.launcher.slots, allowedAt(this.throttle, this.clock.now()));
    return this.running < allowed && (this.runningBySet.get(set) ?? 0) < set.width;
  }

  take(set: TaskSet): void {
    this.count(set, 1);
  }

  giveBack(set: TaskSet, wasThrottled: boolean): void {
    this.count(set, -1);
    const now = this.clock.now();
    this.throttle = wasThrottled
      ? afterThrottling(this.throttle, this.running, now)
      : afterGettingThrough(this.throttle);
    if (wasThrottled && !this.isPaused) {
      this.isPaused = true;
      void this.clock.sleep(Math.ceil(this.throttle.resumeAt - now) + 1).then(() => {
        this.isPaused = false;
        this.startTasks();
      });
    }
  }

  /** Starts what there is room for, from the oldest stage first. */
  startTasks(): void {
    for (const [set, queue] of this.queues) {
      while (!queue.isEmpty && this.hasRoomFor(set)) queue.take().start();
      if (queue.isEmpty) this.queues.delete(set);
    }
  }

  private count(set: TaskSet, change: number): void {
    this.running += change;
    this.runningBySet.set(set, (this.runningBySet.get(set) ?? 0) + change);
  }
}

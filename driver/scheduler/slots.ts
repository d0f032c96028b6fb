import type { Clock } from "../clock.ts";
import type { Launcher } from "../launcher.ts";
import { afterGettingThrough, afterThrottling, allowedAt, isHopeless, UNTHROTTLED } from "../policies/throttle.ts";
import { FlightQueue } from "./flight-queue.ts";
import type { Flight } from "./flight.ts";
import type { Stage } from "./stage.ts";

/** Decides when each ready task may start: within the launcher's room, its stage's width, and any throttling. */
export class Slots {
  private readonly launcher: Launcher;
  private readonly clock: Clock;
  private readonly queues = new Map<Stage, FlightQueue>();
  private readonly runningByStage = new WeakMap<Stage, number>();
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
  get isHopeless(): boolean {
    return this.running === 0 && isHopeless(this.throttle, this.clock.now());
  }

  enqueue(stage: Stage, flight: Flight): void {
    if (!this.queues.has(stage)) this.queues.set(stage, new FlightQueue(this.launcher));
    this.queues.get(stage)!.add(flight);
    this.callFlights();
  }

  queueOf(stage: Stage): FlightQueue | undefined {
    return this.queues.get(stage);
  }

  hasRoomFor(stage: Stage): boolean {
    const allowed = Math.min(this.launcher.slots, allowedAt(this.throttle, this.clock.now()));
    return this.running < allowed && (this.runningByStage.get(stage) ?? 0) < stage.width;
  }

  take(stage: Stage): void {
    this.count(stage, 1);
  }

  giveBack(stage: Stage, wasThrottled: boolean): void {
    this.count(stage, -1);
    const now = this.clock.now();
    this.throttle = wasThrottled
      ? afterThrottling(this.throttle, this.running, now)
      : afterGettingThrough(this.throttle);
    if (wasThrottled && !this.isPaused) {
      this.isPaused = true;
      void this.clock.sleep(Math.ceil(this.throttle.resumeAt - now) + 1).then(() => {
        this.isPaused = false;
        this.callFlights();
      });
    }
  }

  /** Starts what there is room for, from the oldest stage first. */
  callFlights(): void {
    for (const [stage, queue] of this.queues) {
      while (!queue.isEmpty && this.hasRoomFor(stage)) queue.take().call();
      if (queue.isEmpty) this.queues.delete(stage);
    }
  }

  private count(stage: Stage, change: number): void {
    this.running += change;
    this.runningByStage.set(stage, (this.runningByStage.get(stage) ?? 0) + change);
  }
}

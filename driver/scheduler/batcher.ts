import type { TaskDescription } from "../../plan/task/description.ts";
import type { TaskOutcome } from "../../plan/task/outcome.ts";
import type { Launcher } from "../launcher.ts";
import { batchSize, looksQuick } from "../policies/batch.ts";
import type { Recorder } from "../report/recorder.ts";
import { type Flight, mayStart } from "./flight.ts";
import type { Slots } from "./slots.ts";
import type { Stage } from "./stage.ts";

export interface BatcherParts {
  readonly launcher: Launcher;
  readonly recorder: Recorder;
  readonly slots: Slots;
  newAttemptId(): string;
  ended(flight: Flight, attemptId: string, outcome: TaskOutcome): void;
}

/**
 * Sends a stage's tasks several at a time while they take less long than their messages. A batch is only a bet: tasks
 * that give no outcome go back in the queue, with no attempt used up.
 */
export class Batcher {
  readonly running = new Set<Promise<void>>();
  private readonly parts: BatcherParts;
  /** The stages that have lost a batch. Their tasks run alone, where a crash or a timeout has a clear culprit. */
  private readonly barred = new WeakSet<Stage>();

  constructor(parts: BatcherParts) {
    this.parts = parts;
  }

  /** Launches `first` with some of the tasks that wait behind it, and says whether it did. */
  launch(first: Flight): boolean {
    const { launcher, recorder, slots, newAttemptId } = this.parts;
    const { stage } = first.order;
    const queue = slots.queueOf(stage);
    if (!launcher.launchBatch || !queue || this.barred.has(stage)) return false;
    const size = batchSize(recorder.history[stage.id!].recentMs ?? Infinity, queue.length, launcher.slots);
    const flights: Flight[] = [];
    const descriptions: TaskDescription[] = [];
    const admit = (flight: Flight): boolean => {
      if (flights.length === size || !mayStart(flight.order)) return false;
      const description = flight.order.describe(newAttemptId());
      if (!looksQuick(description)) return false;
      flights.push(flight);
      descriptions.push(description);
      return true;
    };
    if (size < 2 || !admit(first)) return false;
    queue.takeWhile(admit);
    slots.take(stage);
    const batch = launcher.launchBatch(descriptions).then((outcomes) => {
      this.running.delete(batch);
      this.settle(flights, descriptions, outcomes);
    });
    this.running.add(batch);
    return true;
  }

  private settle(flights: Flight[], descriptions: TaskDescription[], outcomes: TaskOutcome[]): void {
    const { slots, ended } = this.parts;
    const { stage } = flights[0].order;
    if (outcomes.length === 0) this.barred.add(stage);
    for (const [i, outcome] of outcomes.entries()) ended(flights[i], descriptions[i].attemptId, outcome);
    slots.giveBack(stage, false);
    for (const flight of flights.slice(outcomes.length)) slots.enqueue(stage, flight);
  }
}

import TinyQueue from "tinyqueue";
import type { Launcher } from "../launcher.ts";

/** How far down the queue to look for a task whose cache is in an idle worker. */
const LOOK_AHEAD = 8;

export interface Ticket {
  readonly partition: number;
  readonly worker?: string;
  /** Called when there is room. It calls `Slots.take`, unless the task is no longer wanted. */
  call(): void;
}

/**
 * One stage's ready tasks, the lowest partition first. A retry so goes ahead of the rest, and a doomed stage fails
 * early. A combining level so finishes column by column, and its reducers need not wait for all of it.
 */
export class TicketQueue<T extends Ticket> {
  private readonly launcher: Launcher;
  private readonly tickets = new TinyQueue<T>([], (a, b) => a.partition - b.partition);

  constructor(launcher: Launcher) {
    this.launcher = launcher;
  }

  get length(): number {
    return this.tickets.length;
  }

  get isEmpty(): boolean {
    return this.tickets.length === 0;
  }

  add(ticket: T): void {
    this.tickets.push(ticket);
  }

  take(): T {
    const passed: T[] = [];
    while (passed.length < LOOK_AHEAD && !this.isEmpty && this.isWorkerBusy(this.tickets.peek()!))
      passed.push(this.tickets.pop()!);
    const chosen = passed.length === LOOK_AHEAD || this.isEmpty ? passed.shift() : this.tickets.pop();
    for (const ticket of passed) this.add(ticket);
    return chosen!;
  }

  /** Takes tickets from the front for as long as `accept` takes them. */
  takeWhile(accept: (ticket: T) => boolean): void {
    while (!this.isEmpty && accept(this.tickets.peek()!)) this.tickets.pop();
  }

  private isWorkerBusy({ worker }: Ticket): boolean {
    return worker !== undefined && this.launcher.isIdle?.(worker) === false;
  }
}

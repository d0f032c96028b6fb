import TinyQueue from "tinyqueue";
import type { Launcher } from "../launcher.ts";
import type { Flight } from "./flight.ts";

/** How far down the queue to look for a task whose cache is in an idle worker. */
const LOOK_AHEAD = 8;

/**
 * One stage's ready tasks, the lowest partition first. A retry so goes ahead of the rest, and a doomed stage fails
 * early. A combining level so finishes column by column, and its reducers need not wait for all of it.
 */
export class FlightQueue {
  private readonly launcher: Launcher;
  private readonly flights = new TinyQueue<Flight>([], (a, b) => a.order.partition - b.order.partition);

  constructor(launcher: Launcher) {
    this.launcher = launcher;
  }

  get length(): number {
    return this.flights.length;
  }

  get isEmpty(): boolean {
    return this.flights.length === 0;
  }

  add(flight: Flight): void {
    this.flights.push(flight);
  }

  take(): Flight {
    const passed: Flight[] = [];
    while (passed.length < LOOK_AHEAD && !this.isEmpty && this.isWorkerBusy(this.flights.peek()!))
      passed.push(this.flights.pop()!);
    const chosen = passed.length === LOOK_AHEAD || this.isEmpty ? passed.shift() : this.flights.pop();
    for (const flight of passed) this.add(flight);
    return chosen!;
  }

  /** Takes flights from the front for as long as `accept` takes them. */
  takeWhile(accept: (flight: Flight) => boolean): void {
    while (!this.isEmpty && accept(this.flights.peek()!)) this.flights.pop();
  }

  private isWorkerBusy({ order: { worker } }: Flight): boolean {
    return worker !== undefined && this.launcher.isIdle?.(worker) === false;
  }
}

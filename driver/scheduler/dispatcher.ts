import { randomUUID } from "node:crypto";
import type { TaskOutcome } from "../../plan/task/outcome.ts";
import type { Clock } from "../clock.ts";
import type { Launch, Launcher } from "../launcher.ts";
import { stragglerAge } from "../policies/backup.ts";
import { deferred, ignore } from "../promises.ts";
import type { Recorder } from "../report/recorder.ts";
import type { RunLog } from "../report/run-log.ts";
import type { Journal } from "../run/journal.ts";
import { Batcher } from "./batcher.ts";
import { type Flight, type Landing, mayStart, type Order } from "./flight.ts";
import { type LaunchRecord, Orphans } from "./orphans.ts";
import { Slots } from "./slots.ts";
import type { Stage } from "./stage.ts";

/** Younger attempts are cheaper to repeat than to journal, and may yet turn out to have been refused. */
const JOURNALLING_AGE_MS = 1000;
/** After a long pause, an attempt's outcome is in the store or never will be, but it takes a moment to look. */
const LAST_LOOK_MS = 2000;

interface Attempt {
  readonly record: LaunchRecord;
  readonly flight: Flight;
  readonly launch: Launch;
}

export interface DispatcherParts {
  readonly launcher: Launcher;
  readonly clock: Clock;
  readonly journal: Journal;
  readonly recorder: Recorder;
  readonly log: RunLog;
  /** Asked before each launch. */
  mayLaunch(): boolean;
}

/** Runs one try at a task: an attempt, perhaps one that an earlier driver launched, and a backup if it straggles. */
export class Dispatcher {
  readonly slots: Slots;
  private readonly parts: DispatcherParts;
  private readonly attempts = new Set<Attempt>();
  private readonly orphans: Orphans;
  private readonly batcher: Batcher;
  private readonly idPrefix = randomUUID().slice(0, 8);
  private launches = 0;

  constructor(parts: DispatcherParts) {
    this.parts = parts;
    this.slots = new Slots(parts.launcher, parts.clock);
    this.orphans = new Orphans(parts.journal);
    this.batcher = new Batcher({
      ...parts,
      slots: this.slots,
      newAttemptId: () => this.newAttemptId(),
      ended: (flight, attemptId, outcome) => this.followEnded(flight, attemptId, outcome),
    });
  }

  get running(): number {
    return this.attempts.size;
  }

  /** Gives the first attempt to finish, or else the last to fail, or `undefined` if none was launched. */
  dispatch(order: Order): Promise<Landing | undefined> {
    const { stage } = order;
    const call = (): void => {
      if (!mayStart(order)) flight.landing.resolve(undefined);
      else if (this.parts.mayLaunch() && !(this.mayRepeat(stage) && this.batcher.launch(flight)))
        this.launch(flight, false);
    };
    const flight: Flight = { order, call, landing: deferred(), attempts: 0 };
    if (!this.adopt(flight)) this.slots.enqueue(stage, flight);
    return flight.landing.promise;
  }

  /** Call it a few times a second. */
  tick(): void {
    this.slots.callFlights();
    this.journalLaunches(JOURNALLING_AGE_MS);
    this.giveUpSilent();
    this.backUpStragglers();
  }

  /** Stops the attempts that no action waits for any more. */
  stopUnwanted(): void {
    for (const { flight } of this.attempts) if (!flight.order.isWanted()) this.land(flight, undefined);
  }

  /** Resolves once the attempts that are running now have ended. */
  async drained(): Promise<void> {
    await Promise.all([...Array.from(this.attempts, ({ launch }) => launch.outcome), ...this.batcher.running]);
  }

  journalLaunches(minAgeMs = 0): void {
    const latest = this.parts.clock.now() - minAgeMs;
    for (const { flight, record } of this.attempts)
      if (!flight.hasLanded && record.startedAt <= latest) this.orphans.bequeath(record);
  }

  private giveUpSilent(): void {
    const { clock, launcher } = this.parts;
    const earliest = clock.now() - launcher.timeoutMs;
    const message = `It gave no answer in ${Math.round(launcher.timeoutMs / 1000)} s.`;
    for (const attempt of [...this.attempts].filter(({ record }) => record.startedAt < earliest)) {
      attempt.launch.stop();
      this.end(attempt, { kind: "crashed", cause: "timeout", message });
    }
  }

  private backUpStragglers(): void {
    const now = this.parts.clock.now();
    const ages = new Map<Stage, number>();
    for (const { flight, record } of Array.from(this.attempts)) {
      const { order } = flight;
      const { stage } = order;
      if (flight.hasLanded || flight.hasBackup || !this.slots.hasRoomFor(stage)) continue;
      if (!ages.has(stage)) ages.set(stage, this.backupAge(stage));
      const isDue = now - record.startedAt > ages.get(stage)! && mayStart(order);
      if (isDue && this.parts.mayLaunch()) this.launch(flight, true);
    }
  }

  private backupAge(stage: Stage): number {
    const { history, progress } = this.parts.recorder;
    return this.mayRepeat(stage) ? stragglerAge(history[stage.id!].durations, progress[stage.id!].running) : Infinity;
  }

  /** Whether a task that has not failed may be run a second time. */
  private mayRepeat({ id, callsOut }: Stage): boolean {
    return !callsOut && !this.parts.recorder.history[id!].awaitedCallbacks;
  }

  private adopt(flight: Flight): boolean {
    const { order } = flight;
    if (!order.isPlanCurrent()) return false;
    for (const record of this.orphans.claim(order.key)) {
      const { launcher, clock } = this.parts;
      const launch = launcher.adopt(order.describe(record.attemptId));
      const startedAt = Math.max(record.startedAt, clock.now() + LAST_LOOK_MS - launcher.timeoutMs);
      if (launch) this.follow(flight, { ...record, startedAt }, launch);
      else this.orphans.ended(record);
    }
    return flight.attempts > 0;
  }

  private launch(flight: Flight, isBackup: boolean): void {
    const { launcher, clock } = this.parts;
    const { key, revision, describe, worker } = flight.order;
    const attemptId = this.newAttemptId();
    const record = { attemptId, key, startedAt: clock.now(), revision, isBackup };
    this.follow(flight, record, launcher.launch(describe(attemptId), worker));
  }

  /** A task in a batch becomes an attempt only once it has ended. */
  private followEnded(flight: Flight, attemptId: string, outcome: TaskOutcome): void {
    const { key, revision } = flight.order;
    const startedAt = this.parts.clock.now() - Math.round(outcome.metrics?.durationMs ?? 0);
    const record = { attemptId, key, startedAt, revision, isBackup: false };
    this.follow(flight, record, { outcome: Promise.resolve(outcome), stop: ignore });
  }

  private newAttemptId(): string {
    return `${this.idPrefix}-${this.launches++}`;
  }

  private follow(flight: Flight, record: LaunchRecord, launch: Launch): void {
    const { stage } = flight.order;
    const attempt = { record, flight, launch };
    flight.attempts++;
    flight.hasBackup ||= record.isBackup;
    this.attempts.add(attempt);
    this.slots.take(stage);
    this.parts.recorder.started(stage.id!, record.startedAt);
    void launch.outcome.then((outcome) => {
      const isKept = this.attempts.has(attempt) && !flight.hasLanded;
      this.end(attempt, outcome);
      if (outcome.kind === "done" && !isKept) stage.discard?.(outcome.output);
    });
  }

  private end(attempt: Attempt, outcome: TaskOutcome): void {
    if (!this.attempts.delete(attempt)) return;
    const { clock, recorder, log } = this.parts;
    const { flight, record } = attempt;
    const { startedAt, isBackup, revision } = record;
    const { stage, partition } = flight.order;
    recorder.ended({
      stage: stage.id!,
      partition,
      startedAt,
      endedAt: clock.now(),
      ending: flight.hasLanded ? "unneeded" : outcome.kind,
      isBackup,
      message: flight.hasLanded ? undefined : messageIn(outcome),
      metrics: outcome.metrics,
      awaitedCallbacks: outcome.kind === "done" && outcome.awaitedCallbacks,
    });
    if (outcome.log) log.add(`stage ${stage.id} task ${partition}`, outcome.log);
    this.orphans.ended(record);
    if (--flight.attempts === 0 || outcome.kind === "done") this.land(flight, { outcome, revision });
    else if (isBackup && outcome.kind === "throttled") flight.hasBackup = false;
    this.slots.giveBack(stage, outcome.kind === "throttled");
    // After a failure, the scheduler first decides whether the waiting tasks are still wanted.
    if (outcome.kind === "done") this.slots.callFlights();
    else setImmediate(() => this.slots.callFlights());
  }

  private land(flight: Flight, landing: Landing | undefined): void {
    if (flight.hasLanded) return;
    flight.hasLanded = true;
    flight.landing.resolve(landing);
    if (flight.attempts === 0) return;
    for (const attempt of this.attempts) if (attempt.flight === flight) attempt.launch.stop();
  }
}

function messageIn(outcome: TaskOutcome): string | undefined {
  if (outcome.kind === "done") return undefined;
  return (outcome.kind === "failed" ? `${outcome.error.name}: ${outcome.error.message}` : outcome.message).slice(
    0,
    500,
  );
}

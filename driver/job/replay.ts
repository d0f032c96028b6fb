import { type ErrorData, errorData, reviveError } from "../../common/error-data.ts";
import { RunError } from "../../common/errors.ts";
import type { Clock } from "../clock.ts";
import { deferred, ignore, never } from "../promises.ts";
import type { Journal } from "../run/journal.ts";
import type { Stopper } from "../run/stopper.ts";

/** How long a replayed job may take, with work of its own, to ask for a step that an earlier driver was asked for. */
const MIN_PATIENCE_MS = 3000;
const MAX_PATIENCE_MS = 60_000;

interface Asking {
  readonly label: string;
  /** How long that driver had run the job by then, which bounds the job's own work before the step. */
  readonly afterMs: number;
}

interface Finish {
  readonly isNested: boolean;
  readonly value?: unknown;
  readonly error?: ErrorData;
  /** The error's `code`, `status` and the like, by which a job may tell what to do. */
  readonly fields?: object;
}

/** Something that a job waits for: an action's job, a listing, a call of `sc.once`. */
export interface JobStep<Kept, Result> {
  readonly key: string;
  readonly label: string;
  /** Whether it is part of another step, which may not be run again, or may go another way if it is. */
  readonly isNested: boolean;
  /** Gives the result, and the plain data from which a later driver can have it again. */
  run(): Promise<{ readonly result: Result; readonly kept: Kept }>;
  recall(kept: Kept): Result | Promise<Result>;
}

/**
 * Makes a job's function see the same things, in the same order, each time that a driver runs it. Steps that an
 * earlier driver finished are answered from the journal, and new ones wait until the job has caught up.
 */
export class Replay {
  /** How many steps this driver has finished itself. */
  finishedHere = 0;
  private readonly journal: Journal;
  private readonly clock: Clock;
  private readonly stopper: Stopper;
  private readonly startedAt: number;
  /** The steps that earlier drivers were asked for, and this one not yet. */
  private readonly expected: Map<string, Asking>;
  private readonly finishes: Map<string, Finish>;
  /** The keys of finished steps, in the order that the job is told of them. */
  private readonly turns: string[];
  private nextTurn = 0;
  private isBetweenTurns = false;
  private readonly waiting = new Map<string, () => void>();
  private readonly caughtUp = deferred();
  private newStep: string | undefined;
  private cancelAlarm: (() => void) | undefined;

  constructor(journal: Journal, clock: Clock, stopper: Stopper) {
    this.journal = journal;
    this.clock = clock;
    this.stopper = stopper;
    this.startedAt = clock.now();
    this.expected = journal.recall("asked");
    this.finishes = journal.recall("finished");
    this.turns = [...this.finishes].flatMap(([key, { isNested }]) => (isNested ? [] : [key]));
    void stopper.stopped.then(() => this.cancelAlarm?.());
  }

  /** Whether the job has yet to come as far as it did under an earlier driver. */
  get isBehind(): boolean {
    return this.expected.size > 0;
  }

  async step<Kept, Result>(step: JobStep<Kept, Result>): Promise<Result> {
    if (!step.isNested) await this.admit(step);
    if (this.stopper.isHalting) return never();
    const finish = this.finishes.get(step.key);
    this.finishes.delete(step.key);
    const [outcome] = await Promise.allSettled([finish ? recalled(step, finish) : this.run(step)]);
    // Once the run has ended, order no longer matters, and a save must be left to finish or clean up.
    if (!step.isNested) await this.stopper.unlessEnded(this.turnOf(step.key)).catch(ignore);
    if (this.stopper.isHalting) return never();
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  /** Throws if the job has ended without coming as far as it did before. */
  assertCaughtUp(): void {
    if (this.isBehind) throw this.divergence("it ended");
  }

  private async admit({ key, label }: JobStep<unknown, unknown>): Promise<void> {
    if (!this.expected.delete(key)) {
      if (this.isBehind) {
        this.newStep ??= label;
        this.watch();
        await this.stopper.unlessEnded(this.caughtUp.promise);
      }
      this.journal.record("asked", key, { label, afterMs: this.clock.now() - this.startedAt });
    } else {
      this.watch();
      if (!this.isBehind) this.caughtUp.resolve();
    }
  }

  private async run<Result>({ key, isNested, run }: JobStep<unknown, Result>): Promise<Result> {
    const [outcome] = await Promise.allSettled([run()]);
    const finish: Finish =
      outcome.status === "fulfilled"
        ? { isNested, value: outcome.value.kept }
        : { isNested, error: errorData(outcome.reason), fields: primitiveFieldsOf(outcome.reason) };
    this.journal.record("finished", key, finish);
    this.finishedHere++;
    if (!isNested) this.turns.push(key);
    // The job may act on what it is told, so no later driver may tell it otherwise.
    await this.journal.flush().catch((error: unknown) => this.stopper.breakDown(error));
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value.result;
  }

  private turnOf(key: string): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.set(key, resolve);
      this.giveTurn();
    });
  }

  /** The job goes as far as it can on each answer before it gets the next. */
  private giveTurn(): void {
    const key = this.turns[this.nextTurn];
    const resume = this.isBetweenTurns ? undefined : this.waiting.get(key);
    if (resume) {
      this.waiting.delete(key);
      this.nextTurn++;
      this.isBetweenTurns = true;
      resume();
      setImmediate(() => {
        this.isBetweenTurns = false;
        this.giveTurn();
      });
    }
    this.watch();
  }

  /** Sets an alarm if the job waits for what it can only get by asking for an expected step first. */
  private watch(): void {
    this.cancelAlarm?.();
    const nextKey = this.turns[this.nextTurn];
    const isAnswerDue = nextKey !== undefined && !this.expected.has(nextKey);
    if (!this.isBehind || isAnswerDue || this.stopper.stop || !(this.newStep || this.waiting.size > 0)) return;
    const [{ afterMs }] = this.expected.values();
    const patience = Math.min(MAX_PATIENCE_MS, this.newStep ? MIN_PATIENCE_MS + 2 * afterMs : Infinity);
    this.cancelAlarm = this.clock.after(patience, () =>
      this.stopper.fail(this.divergence(this.newStep ? `it came to ${this.newStep}` : "it waited")),
    );
  }

  private divergence(what: string): RunError {
    const [{ label: expected }] = this.expected.values();
    const instead = what.endsWith(expected)
      ? `${what} with other data or code`
      : `${what}, where before it came to ${expected}`;
    return new RunError(
      `The job took another path when it was resumed: ${instead}. ` +
        "Wrap whatever can change, such as the time, a random number or a reply, in sc.once(name, fn).",
    );
  }
}

function primitiveFieldsOf(error: unknown): object {
  const fields = error instanceof Error ? Object.entries(error) : [];
  return Object.fromEntries(fields.filter(([, value]) => Object(value) !== value && typeof value !== "symbol"));
}

async function recalled<Kept, Result>(step: JobStep<Kept, Result>, { value, error, fields }: Finish): Promise<Result> {
  if (error) throw Object.assign(reviveError(error), fields);
  return step.recall(value as Kept);
}

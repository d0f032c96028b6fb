// Gets stages' tasks done, by asking for what each one reads before running it. Who handles which failure:
//
//   a request that fails or is slow          the store repeats it
//   throttling                               slots.ts launches fewer tasks; no attempt is used up
//   a task that straggles or never answers   dispatcher.ts starts a backup, or gives the attempt up
//   a task that throws or crashes            this file runs it again, as policies/retry.ts allows
//   a shuffle or cache object that is gone   losses.ts withdraws it, and this file has it computed again
//   an output that comes back different      revisions.ts outdates what used it, or fails the run
//   a driver that stops                      its successor replays the job: job/replay.ts
import type { DriverCode } from "../../closure/job-code.ts";
import { RunError } from "../../common/errors.ts";
import type { TaskProducts } from "../../plan/task/outcome.ts";
import { operatorLabel } from "../../rdd/stages.ts";
import type { Clock } from "../clock.ts";
import { type Cause, causeOf, type Failure, retryDelay } from "../policies/retry.ts";
import { MAX_THROTTLED_MS } from "../policies/throttle.ts";
import { ignore } from "../promises.ts";
import type { Recorder } from "../report/recorder.ts";
import type { Journal } from "../run/journal.ts";
import type { Stopper } from "../run/stopper.ts";
import type { Describer } from "./describer.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { taskError } from "./failure.ts";
import { keyOf, type Ledger } from "./ledger.ts";
import type { Losses } from "./losses.ts";
import type { Need, Stage } from "./stage.ts";
import type { TaskPlan } from "./task-plan.ts";

const MAX_OPERATORS_LISTED = 40;

/** One round's wish for tasks to be done. A task that no demand is open for is not started. */
export class Demand {
  isOpen = true;
  readonly waits = new Map<string, Promise<unknown>>();
}

/** A try at a task, which all the rounds that need the task share. */
interface Try {
  readonly demands: Set<Demand>;
  readonly ended: Promise<void>;
}

export interface SchedulerParts {
  readonly ledger: Ledger;
  readonly losses: Losses;
  readonly describer: Describer;
  readonly dispatcher: Dispatcher;
  readonly recorder: Recorder;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly code: DriverCode;
  readonly stopper: Stopper;
}

export class Scheduler {
  private readonly parts: SchedulerParts;
  /** By the key of the task, and of each cached partition that it fills, so that none is computed twice at once. */
  private readonly tries = new Map<string, Try>();
  private readonly failures: Map<string, readonly Cause[]>;

  constructor(parts: SchedulerParts) {
    this.parts = parts;
    this.failures = parts.journal.recall("failures");
  }

  isMet({ stage, from, to }: Need): boolean {
    for (let task = from; task < to; task++) if (!this.parts.ledger.usable(stage.shelf, task)) return false;
    return true;
  }

  /** Resolves once each of the tasks has had a product, or the demand has closed. */
  meet({ stage, from, to }: Need, demand: Demand): Promise<unknown> {
    const key = keyOf({ shelf: stage.shelf, index: from });
    let wait = demand.waits.get(key);
    if (!wait) {
      const tasks = Array.from({ length: to - from }, (_, i) => this.finish(stage, from + i, demand));
      demand.waits.set(key, (wait = Promise.all(tasks).finally(() => demand.waits.delete(key))));
    }
    return wait;
  }

  withdraw(demand: Demand): void {
    demand.isOpen = false;
    this.parts.dispatcher.stopUnwanted();
  }

  private async finish(stage: Stage, task: number, demand: Demand): Promise<void> {
    // Stages nest as deep as the lineage, so each starts on a fresh stack.
    await Promise.resolve();
    const key = keyOf({ shelf: stage.shelf, index: task });
    while (demand.isOpen && !this.parts.ledger.usable(stage.shelf, task)) {
      const current = this.tries.get(key);
      current?.demands.add(demand);
      await (current?.ended ?? this.advance(stage, task, key, demand));
    }
  }

  /** Waits for what stands in the task's way or, if nothing does, tries it. */
  private advance(stage: Stage, task: number, key: string, demand: Demand): Promise<unknown> {
    const plan = stage.plan(task, stage.width);
    const unmet = plan.reads.filter((read) => !this.isMet(read));
    if (unmet.length > 0) return Promise.all(unmet.map((need) => this.meet(need, demand)));
    const fills = plan.cachesFilled.map(keyOf);
    const rival = fills.find((fill) => this.tries.has(fill));
    if (rival) return this.tries.get(rival)!.ended.catch(ignore);
    const demands = new Set([demand]);
    const keys = [key, ...fills];
    const ended = this.tryTask(stage, task, plan, demands).finally(() => keys.forEach((own) => this.tries.delete(own)));
    for (const own of keys) this.tries.set(own, { demands, ended });
    return ended;
  }

  private async tryTask(stage: Stage, task: number, plan: TaskPlan, demands: Set<Demand>): Promise<void> {
    const { ledger, describer, dispatcher, losses, stopper } = this.parts;
    const { withdrawals } = ledger;
    const revision = ledger.revisions.current;
    const [cache] = plan.cachesRead;
    stage.id ??= this.number(stage, plan);
    await describer.storeBlobs(plan);
    const landing = await dispatcher.dispatch({
      // An attempt that computed a partition for itself cannot stand in for one that is to read it from the cache.
      key: [{ shelf: stage.shelf, index: task }, ...plan.cachesFilled].map(keyOf).join(),
      stage,
      partition: stage.partitionOf?.(task) ?? task,
      revision,
      worker: cache?.shelf.products.get(cache.index)?.worker,
      isWanted: () => [...demands].some((demand) => demand.isOpen),
      isPlanCurrent: () => ledger.withdrawals === withdrawals,
      describe: (attemptId) => describer.describe(plan, attemptId),
    });
    if (!landing) return;
    const { outcome } = landing;
    if (outcome.kind === "done") {
      this.accept(stage, task, plan, outcome, landing.revision, demands);
    } else if (outcome.kind === "lost-input") {
      const shelves = [...plan.reads.map((read) => read.stage.shelf), ...plan.cachesRead.map(({ shelf }) => shelf)];
      await losses.report(shelves, outcome.uri, outcome.message);
      // If no product was withdrawn, it was the task's own file, and the next try must count.
      if (ledger.withdrawals === withdrawals)
        await this.backOff(stage, task, { kind: "crashed", cause: "other", message: outcome.message });
    } else if (outcome.kind !== "throttled") {
      await this.backOff(stage, task, outcome);
    } else if (dispatcher.slots.isHopeless) {
      stopper.fail(
        new RunError(`No task has got past throttling for ${MAX_THROTTLED_MS / 60_000} minutes. ${outcome.message}`),
      );
    }
  }

  private accept(
    stage: Stage,
    task: number,
    plan: TaskPlan,
    products: TaskProducts,
    revision: number,
    demands: Set<Demand>,
  ): void {
    const { ledger, stopper } = this.parts;
    const { worker } = products;
    const talliesFor = (cacheKey?: string): TaskProducts["tallies"] =>
      products.tallies.filter((tally) => tally.cacheKey === cacheKey);
    try {
      for (const place of plan.cachesFilled) {
        const output = products.cached.find(({ key }) => key === keyOf(place))?.output;
        if (output && ledger.isCurrent(place.shelf, revision) && !ledger.usable(place.shelf, place.index))
          ledger.accept(place, { output, revision, worker, tallies: talliesFor(keyOf(place)) });
      }
      const isWanted = stage.kind !== "result" || [...demands].some((demand) => demand.isOpen);
      if (!isWanted || !ledger.isCurrent(stage.shelf, revision)) return stage.discard?.(products.output);
      const outdated = stage.shelf.products.get(task);
      if (outdated) stage.discard?.(outdated.output);
      ledger.accept(
        { shelf: stage.shelf, index: task },
        { output: products.output, revision, worker, tallies: talliesFor() },
      );
    } catch (error) {
      // A job that caught this could go on to mix old records with new.
      stopper.fail(error);
      throw error;
    }
  }

  /** Waits until the task may be tried again, or throws. */
  private async backOff(stage: Stage, task: number, failure: Failure): Promise<void> {
    const { journal, clock, code } = this.parts;
    const key = keyOf({ shelf: stage.shelf, index: task });
    const earlier = this.failures.get(key) ?? [];
    const delay = retryDelay(failure, earlier);
    // A later action that needs the task starts afresh.
    const causes = delay === undefined ? [] : [...earlier, causeOf(failure)];
    this.failures.set(key, causes);
    journal.record("failures", key, causes);
    if (delay === undefined)
      throw taskError(failure, stage, stage.partitionOf?.(task) ?? task, earlier.length + 1, code);
    await clock.sleep(delay);
  }

  private number(stage: Stage, plan: TaskPlan): number {
    const { recorder } = this.parts;
    const { kind, tasks, members } = stage;
    return recorder.numberOf(stage.shelf.key, () => {
      const unlisted = members.length - MAX_OPERATORS_LISTED;
      const operators = members.slice(-MAX_OPERATORS_LISTED).map(operatorLabel);
      const parents = plan.reads.flatMap((read) => recorder.stages.get(read.stage.shelf.key)?.id ?? []);
      if (unlisted > 0) operators.unshift(`${unlisted} earlier operators`);
      return { kind, tasks, label: stage.label(), operators, parents: [...new Set(parents)] };
    });
  }
}

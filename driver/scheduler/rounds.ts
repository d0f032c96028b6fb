import { getHeapStatistics } from "node:v8";
import pMap from "p-map";
import { resultTooLarge } from "../../common/checks.ts";
import { RunError } from "../../common/errors.ts";
import { KB, MB } from "../../common/units.ts";
import { LostInputError } from "../../executor/shuffle/read-blocks.ts";
import type { Tally, TaskProducts } from "../../plan/task/outcome.ts";
import type { RoundOptions } from "../../rdd/engine.ts";
import { countOf } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";
import type { JobStep } from "../job/replay.ts";
import { ignore } from "../promises.ts";
import type { Journal } from "../run/journal.ts";
import type { Stopper } from "../run/stopper.ts";
import type { Losses } from "./losses.ts";
import { bytesOf, type ResultReader } from "./result-reader.ts";
import { Demand, type Scheduler } from "./scheduler.ts";
import type { Stage } from "./stage.ts";
import type { Stages } from "./stages.ts";

/** Results this small come in the task's reply, and go into the journal. */
const MAX_INLINE_BYTES = 64 * KB;
const MIN_INLINE_BYTES = 8 * KB;
const MAX_INLINE_BYTES_PER_ROUND = 4 * MB;
/** Records take several times more room as objects than as bytes. */
const MAX_RESULT_BYTES = getHeapStatistics().heap_size_limit / 8;
const READS_AT_ONCE = 16;

export interface RoundResult<T> {
  readonly records: T[][];
  readonly tallies: readonly Tally[];
}

export type Round<T> = Pick<JobStep<readonly Tally[], RoundResult<T>>, "run" | "recall">;

export interface RoundsParts {
  readonly stages: Stages;
  readonly scheduler: Scheduler;
  readonly losses: Losses;
  readonly results: ResultReader;
  readonly journal: Journal;
  readonly stopper: Stopper;
}

/** Runs rounds: some partitions of an RDD are computed, and their records come to the driver. */
export class Rounds {
  private readonly parts: RoundsParts;
  private readonly discarding = new Set<Promise<unknown>>();

  constructor(parts: RoundsParts) {
    this.parts = parts;
  }

  define<T>(key: string, rdd: RDD<T>, options: RoundOptions<T>, label: () => string): Round<T> {
    const { ledger, caches } = this.parts.stages;
    const { operator } = rdd.node;
    const partitions = options.partitions ?? Array.from({ length: countOf(rdd) }, (_, i) => i);
    const inlineBytes = Math.max(
      MIN_INLINE_BYTES,
      Math.min(MAX_INLINE_BYTES, MAX_INLINE_BYTES_PER_ROUND / partitions.length),
    );
    const stage = this.parts.stages.result({
      key,
      rdd,
      partitions,
      output: { kind: "result", inlineBytes, maxBytes: MAX_RESULT_BYTES },
      label: () => (options.internal && !label().startsWith(operator) ? `${operator} for ${label()}` : label()),
      discard: options.discard && ((output) => this.discard(output, options.discard!)),
    });
    const conclude = (records: T[][], tallies: readonly Tally[]): RoundResult<T> => {
      if (!options.isHint) ledger.revisions.expose(rdd);
      ledger.forget(stage.shelf);
      caches.cutFinished();
      return { records, tallies };
    };
    return {
      run: async () => {
        if (stage.members.some(({ node }) => node.hasSideEffects)) ledger.revisions.expose(rdd);
        return this.compute(stage, (records: T[][]) => {
          const own = partitions.flatMap((_, task) => stage.shelf.products.get(task)!.tallies);
          const kept = options.internal ? [] : [...ledger.claimTallies(rdd), ...own];
          return { result: conclude(records, kept), kept };
        });
      },
      recall: async (tallies) => conclude(await this.recall(stage), tallies),
    };
  }

  uncache(rdd: RDD<unknown>): void {
    this.parts.stages.caches.drop(rdd);
  }

  checkpoint(rdd: RDD<unknown>): void {
    this.parts.stages.caches.checkpoint(rdd);
  }

  /** Resolves once the outputs of losing attempts that have come so far are dealt with. */
  tidy(): Promise<unknown> {
    return Promise.all(this.discarding);
  }

  /** `conclude` is called in the same breath as the last check that the records are up to date. */
  private async compute<T, R>(stage: Stage, conclude: (records: T[][]) => R): Promise<R> {
    const { scheduler, losses, stopper } = this.parts;
    const demand = new Demand();
    const all = { stage, from: 0, to: stage.tasks };
    try {
      for (;;) {
        await stopper.unlessEnded(scheduler.meet(all, demand));
        if (!scheduler.isMet(all)) continue;
        try {
          const records = await this.read<T>(stage);
          if (scheduler.isMet(all)) return conclude(records);
        } catch (error) {
          if (!(error instanceof LostInputError)) throw error;
          await losses.report([stage.shelf], error.uri, error.message);
        }
      }
    } catch (error) {
      this.parts.stages.ledger.revoke(stage.shelf);
      for (const { output } of stage.shelf.products.values()) stage.discard?.(output);
      throw error;
    } finally {
      scheduler.withdraw(demand);
    }
  }

  /** The job has seen these records before, so they cannot be computed again. */
  private recall<T>(stage: Stage): Promise<T[][]> {
    return this.read<T>(stage).catch((error: Error) => {
      const { stopper } = this.parts;
      if (!(error instanceof LostInputError)) stopper.breakDown(error);
      else
        stopper.fail(new RunError(`The result of ${stage.label()} is lost, so the run cannot go on: ${error.message}`));
      throw error;
    });
  }

  private async read<T>({ shelf, tasks }: Stage): Promise<T[][]> {
    const outputs = Array.from({ length: tasks }, (_, task) => shelf.products.get(task)!.output);
    if (outputs.reduce((sum, output) => sum + bytesOf(output), 0) > MAX_RESULT_BYTES)
      throw resultTooLarge(MAX_RESULT_BYTES);
    return pMap(outputs, (output) => this.parts.results.read<T>(output), { concurrency: READS_AT_ONCE });
  }

  /** Until the journal says that an output has lost, a later driver could still take it for the winner. */
  private discard<T>(output: TaskProducts["output"], discard: (records: T[]) => Promise<unknown>): void {
    const { journal, results } = this.parts;
    const discarding = journal
      .flush()
      .then(async () => discard(await results.read<T>(output)))
      .catch(ignore);
    this.discarding.add(discarding);
    void discarding.then(() => this.discarding.delete(discarding));
  }
}

import type { Push, Sink } from "../common/sink.ts";
import type { ObjectStore } from "./stores/object-store.ts";

/** What a task offers to the operators that run in it. */
export interface TaskContext {
  /** The index of the partition that this operator is computing. */
  readonly partition: number;
  readonly store: ObjectStore;
  /** How much memory one operator may hold, in bytes. */
  readonly memoryBudget: number;
  /** Whether a generator has run, which may fill one object again and again, so that keeping a record takes a copy. */
  mayReuseRecords(): boolean;
  /** Guards a sink that holds on to its records against such a generator. */
  keeping<T>(sink: Sink<T>): Sink<T>;
  /** Gives a fresh deep copy of `value`, as it is now, on each call. */
  copier<T>(value: T): () => T;
  /** Adds to a named figure in the run's summary, such as "bad records skipped". */
  count(name: string, amount: number): void;
  /** Registers a clean-up for the task's end, whether or not it succeeds. */
  defer(cleanUp: (succeeded: boolean) => unknown): void;
  /** Ends the task's reading early, by throwing. */
  stop(): never;
}

/** The general narrow step: given where its output goes, it gives the sink for its input. */
export type Transducer<T, U> = (emit: Push<U>, task: TaskContext) => Sink<T>;

/** Reads one split of a source, in batches of some tens of kilobytes. */
export type SplitReader<Split, T> = (
  split: Split,
  task: TaskContext,
) => AsyncIterable<readonly T[]> | Iterable<readonly T[]>;

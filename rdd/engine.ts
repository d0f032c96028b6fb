import type { Accumulator } from "../closure/accumulator.ts";
import type { DriverCode } from "../closure/job-code.ts";
import type { ObjectStore } from "../io/stores/object-store.ts";
import type { RDD } from "./rdd.ts";

/** What RDDs need from the driver that runs them. */
export interface Engine {
  readonly code: DriverCode;
  readonly store: ObjectStore;
  /** How many partitions keep the backend busy. */
  readonly parallelism: number;
  /** A name for `signature` that differs each time it is asked for, and is the same when the job is replayed. */
  fingerprint(signature: string): string;
  /** A random seed that is the same when the job is replayed. */
  newSeed(): number;
  accumulator<T>(zero: T, merge?: (a: T, b: T) => T): Accumulator<T>;
  /** Runs `compute` and journals its value, or gives the value that an earlier driver journalled under `name`. */
  remember<T>(name: string, compute: () => T | Promise<T>): Promise<T>;
  /** Runs an action. Return this promise itself, so that the run can tell whether the job awaited it. */
  act<R>(operator: string, rdd: RDD<unknown>, body: (action: Action) => Promise<R>): Promise<R>;
  uncache(rdd: RDD<unknown>): void;
  checkpoint(rdd: RDD<unknown>): void;
}

/** One call of an action, which may take several rounds of tasks. */
export interface Action {
  /** Names this call, the same in every driver of this run and in no other run. */
  readonly id: string;
  /** Settles the listings behind `rdd`, and gives its partition count. */
  measure(rdd: RDD<unknown>): Promise<number>;
  /** Also runs the passes that `rdd` rests on, such as sampling for a sort. `run` does this itself. */
  prepare(rdd: RDD<unknown>): Promise<void>;
  /** Computes partitions, and gives the records of each. */
  run<T>(rdd: RDD<T>, options?: RoundOptions<T>): Promise<T[][]>;
  /** Runs `write`, then drops the drafts with `tag` that are left in `folder`, even if the run ends with no driver. */
  drafting(folder: string, tag: string, write: () => Promise<void>): Promise<void>;
  /** `Engine.remember`, under a name that need only be unique within this action. */
  remember<T>(name: string, compute: () => T | Promise<T>): Promise<T>;
}

export interface RoundOptions<T> {
  /** The default is all of them. */
  readonly partitions?: readonly number[];
  /** Marks a pass of Mayfly's own, which adds nothing to accumulators. */
  readonly internal?: boolean;
  /** Marks a pass whose result does no harm if the records behind it change, as a sample for a sort does not. */
  readonly isHint?: boolean;
  /**
   * Gets the records of each finished attempt that `run` does not return: one that lost to another attempt, or any
   * at all if the round fails. It may be called after `run` has settled.
   */
  readonly discard?: (records: T[]) => Promise<unknown>;
}

import { types } from "node:util";
import { asPair } from "../common/checks.ts";
import type { Push } from "../common/sink.ts";
import type { TaskContext, Transducer } from "../io/task-context.ts";
import type { StepKind } from "../plan/task/description.ts";
import { check, checkLimits } from "./arguments.ts";
import { type NarrowDependency, oneToOne } from "./dependency.ts";
import type { Action } from "./engine.ts";
import { type AsyncLimits, type Definition, Later } from "./node.ts";
import type { RDD } from "./rdd.ts";
import type { Pair, Partition, Records } from "./types.ts";

export interface StepOptions {
  /** The step leaves keys as they are, so the result stays partitioned as its parent is. */
  readonly keepsPartitioner?: boolean;
  readonly hasSideEffects?: boolean;
  /** Needed only where `callback` wraps the user's function. */
  readonly isAsync?: boolean;
  readonly limits?: AsyncLimits;
}

/** One record-by-record step. `callback` is copied now, with all that it captures. */
export function step<U>(
  rdd: RDD<unknown>,
  operator: string,
  kind: StepKind,
  callback: unknown,
  options: StepOptions = {},
): RDD<U> {
  const { keepsPartitioner, hasSideEffects, limits } = options;
  if (limits !== undefined) checkLimits(limits, operator);
  const code = Later.of(rdd.node.engine.code.capture(callback, operator));
  return rdd.derive({
    operator,
    recipe: { kind: "step", step: kind, code, limits: limits && { ...limits } },
    dependencies: [oneToOne(rdd)],
    partitioner: keepsPartitioner ? rdd.partitioner : undefined,
    hasSideEffects,
    isAsync: options.isAsync ?? types.isAsyncFunction(callback),
  });
}

export function keysOf<K>(rdd: RDD<Pair<K, unknown>>, operator: string): RDD<K> {
  return step(rdd, operator, "map", (pair: unknown) => asPair(pair)[0]);
}

export function valuesOf<V>(rdd: RDD<Pair<unknown, V>>, operator: string): RDD<V> {
  return step(rdd, operator, "map", (pair: unknown) => asPair(pair)[1]);
}

/** A step that keeps state within a partition. */
export function transduce<T, U>(
  rdd: RDD<T>,
  operator: string,
  transducer: Transducer<T, U>,
  options?: StepOptions,
): RDD<U> {
  return step(rdd, operator, "transduce", transducer, options);
}

/** A step that needs a pass over the data before it can be written down. */
export function transduceAfter<T, U>(
  rdd: RDD<T>,
  operator: string,
  pass: (action: Action) => Promise<Transducer<T, U>>,
): RDD<U> {
  const code = new Later(async (action) => rdd.node.engine.code.capture(await pass(action), operator));
  return rdd.derive({ operator, recipe: { kind: "step", step: "transduce", code }, dependencies: [oneToOne(rdd)] });
}

/** A partition that Mayfly's own operators may read more than once. */
export type Rereadable<T> = Partition<T> & { reread(): Iterable<T> };

/** Calls `compute` with a whole partition from each dependency. */
export function partitionwise<Inputs extends unknown[], U>(
  definition: Omit<Definition, "recipe"> & { readonly dependencies: readonly NarrowDependency[] },
  compute: (task: TaskContext, ...inputs: { [I in keyof Inputs]: Rereadable<Inputs[I]> }) => Records<U>,
): RDD<U> {
  const { rdd } = definition.dependencies[0];
  const code = rdd.node.engine.code.capture(compute, definition.operator);
  return rdd.derive({ ...definition, recipe: { kind: "partitions", code } });
}

/** Folds each partition to one record. */
export function foldPartitions<T, S>(
  rdd: RDD<T>,
  operator: string,
  start: (task: TaskContext) => S,
  add: (state: S, record: T) => S,
): RDD<S> {
  return transduce(rdd, operator, (emit: Push<S>, task) => {
    let state = start(task);
    return { push: (record) => void (state = add(state, record)), end: () => emit(state) };
  });
}

/** How many records each partition has. */
export async function countPartitions(
  action: Action,
  rdd: RDD<unknown>,
  operator: string,
  internal = false,
): Promise<number[]> {
  const counts = foldPartitions(
    rdd,
    operator,
    () => 0,
    (count) => count + 1,
  );
  return (await action.run(counts, { internal })).flat();
}

export function act<R>(rdd: RDD<unknown>, operator: string, body: (action: Action) => Promise<R>): Promise<R> {
  return rdd.node.engine.act(operator, rdd, body);
}

export async function collect<T>(action: Action, rdd: RDD<T>): Promise<T[]> {
  return (await action.run(rdd)).flat();
}

export function checkSiblings(rdd: RDD<unknown>, others: readonly RDD<unknown>[], operator: string): void {
  for (const other of others) check(other?.node?.engine === rdd.node.engine, operator, "an RDD of the same run", other);
}

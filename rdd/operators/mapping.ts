import { types } from "node:util";
import { shareWithTasks } from "../../closure/shared.ts";
import { andThen, asPair, asRecords, notPromise } from "../../common/checks.ts";
import { checkCallback, checkFlag, checkSyncCallbacks } from "../arguments.ts";
import { oneToOne } from "../dependency.ts";
import type { AsyncLimits } from "../node.ts";
import { keysOf, partitionwise, step, transduce, valuesOf } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import type { Awaitable, Hint, Pair, Partition, Records } from "../types.ts";

function withKey<K, V>(key: K, values: Iterable<V> | AsyncIterable<V>): Records<[K, V]> {
  if (Array.isArray(values)) return Array.from(values, (value): [K, V] => [key, value]);
  if (Symbol.iterator in values)
    return (function* (): Generator<[K, V]> {
      for (const value of values) yield [key, value];
    })();
  return (async function* (): AsyncGenerator<[K, V]> {
    for await (const value of values) yield [key, value];
  })();
}

shareWithTasks({ withKey });

function overPartitions<T, U>(
  rdd: RDD<T>,
  operator: string,
  fn: (index: number, records: Partition<T>) => Records<U>,
  callback: unknown,
  preservesPartitioning = false,
): RDD<U> {
  checkFlag(preservesPartitioning, operator, "preservesPartitioning");
  const partitioner = preservesPartitioning ? rdd.partitioner : undefined;
  return partitionwise<[T], U>(
    {
      operator,
      dependencies: [oneToOne(rdd)],
      partitioner,
      isAsync: types.isAsyncFunction(callback),
    },
    (task, records) => fn(task.partition, records),
  );
}

export class Mapping {
  /** Replaces each record with what `fn` gives. `fn` may be async. */
  map<T, U extends Hint>(this: RDD<T>, fn: (record: T) => Awaitable<U>, limits?: AsyncLimits): RDD<U> {
    checkCallback(fn, "map");
    return step(this, "map", "map", fn, { limits });
  }

  /** Keeps the records that pass `test`, which may be async or a type guard. */
  filter<T, U extends T>(this: RDD<T>, test: (record: T) => record is U, limits?: AsyncLimits): RDD<U>;
  filter<T>(this: RDD<T>, test: (record: T) => unknown, limits?: AsyncLimits): RDD<T>;
  filter<T>(this: RDD<T>, test: (record: T) => unknown, limits?: AsyncLimits): RDD<T> {
    checkCallback(test, "filter");
    return step(this, "filter", "filter", test, { limits, keepsPartitioner: true });
  }

  /** Replaces each record with all the records that `fn` gives. `fn` may be async or a generator. */
  flatMap<T, U extends Hint>(this: RDD<T>, fn: (record: T) => Records<U>, limits?: AsyncLimits): RDD<U> {
    checkCallback(fn, "flatMap");
    return step(this, "flatMap", "flatMap", fn, { limits });
  }

  /** Replaces each partition with the records that `fn` gives. Set `preservesPartitioning` if keys stay as they are. */
  mapPartitions<T, U extends Hint>(
    this: RDD<T>,
    fn: (records: Partition<T>) => Records<U>,
    preservesPartitioning?: boolean,
  ): RDD<U> {
    checkCallback(fn, "mapPartitions");
    return overPartitions(this, "mapPartitions", (_, records) => fn(records), fn, preservesPartitioning);
  }

  /** Like `mapPartitions`, with the partition's index first. */
  mapPartitionsWithIndex<T, U extends Hint>(
    this: RDD<T>,
    fn: (index: number, records: Partition<T>) => Records<U>,
    preservesPartitioning?: boolean,
  ): RDD<U> {
    checkCallback(fn, "mapPartitionsWithIndex");
    return overPartitions(this, "mapPartitionsWithIndex", fn, fn, preservesPartitioning);
  }

  /** Turns each partition into one array. */
  glom<T>(this: RDD<T>): RDD<T[]> {
    return transduce(this, "glom", (emit, task) => {
      const records: T[] = [];
      return task.keeping({ push: (record) => void records.push(record), end: () => emit(records) });
    });
  }

  /** Turns each record into `[key(record), record]`. */
  keyBy<T, K extends Hint>(this: RDD<T>, key: (record: T) => K): RDD<[K, T]> {
    return keyed(this, "keyBy", key);
  }

  /** The key of each pair. */
  keys<K>(this: RDD<Pair<K, unknown>>): RDD<K> {
    return keysOf(this, "keys");
  }

  /** The value of each pair. */
  values<V>(this: RDD<Pair<unknown, V>>): RDD<V> {
    return valuesOf(this, "values");
  }

  /** Replaces each pair's value, and keeps its key and the partitioner. `fn` may be async. */
  mapValues<K, V, U extends Hint>(
    this: RDD<Pair<K, V>>,
    fn: (value: V) => Awaitable<U>,
    limits?: AsyncLimits,
  ): RDD<[K, U]> {
    checkCallback(fn, "mapValues");
    const mapValue = (pair: Pair<K, V>): unknown => {
      const key = asPair(pair)[0];
      return andThen(fn(pair[1]), (value) => [key, value]);
    };
    return step(this, "mapValues", "map", mapValue, {
      limits,
      isAsync: types.isAsyncFunction(fn),
      keepsPartitioner: true,
    });
  }

  /** Gives a pair for each value that `fn` gives, and keeps the key and the partitioner. `fn` may be async. */
  flatMapValues<K, V, U extends Hint>(
    this: RDD<Pair<K, V>>,
    fn: (value: V) => Records<U>,
    limits?: AsyncLimits,
  ): RDD<[K, U]> {
    checkCallback(fn, "flatMapValues");
    const expand = (pair: Pair<K, V>): unknown => {
      const key = asPair(pair)[0];
      return andThen(fn(pair[1]), (values) => withKey(key, asRecords(values)));
    };
    return step(this, "flatMapValues", "flatMap", expand, {
      limits,
      isAsync: types.isAsyncFunction(fn),
      keepsPartitioner: true,
    });
  }
}

/** @internal */
export function keyed<T, K>(rdd: RDD<T>, operator: string, key: (record: T) => K): RDD<[K, T]> {
  checkSyncCallbacks(operator, key);
  return step(rdd, operator, "map", (record: T) => [notPromise(key(record), operator), record]);
}

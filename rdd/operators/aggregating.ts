import { copyValue } from "../../codec/codec.ts";
import { KeyMap } from "../../codec/key-map.ts";
import { asPair, notPromise } from "../../common/checks.ts";
import { pushAll } from "../../common/sink.ts";
import { check, checkRecordCount, checkSyncCallbacks } from "../arguments.ts";
import type { Action } from "../engine.ts";
import { Leaders, type Ranked } from "../leaders.ts";
import { act, collect, countPartitions, foldPartitions, step, transduce, valuesOf } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import type { Pair } from "../types.ts";
import { theOnly } from "./collecting.ts";
import { reduced } from "./combining.ts";
import { IndexPartitioner } from "./partitioning.ts";
import { checkKeyFunction } from "./sorting.ts";

type Merge<T> = (a: T, b: T) => T;
type SortKey<T> = (record: T) => unknown;

function checked<A, B>(fn: (a: A, b: B) => A, operator: string): (a: A, b: B) => A {
  checkSyncCallbacks(operator, fn);
  return (a, b) => notPromise(fn(a, b), operator);
}

/** Merges neighbouring partitions' results in up to `depth - 1` shuffles, and gives what is left, in order. */
async function mergeInLevels<T>(
  action: Action,
  partials: RDD<T>,
  operator: string,
  merge: Merge<T>,
  depth: number,
): Promise<T[]> {
  check(Number.isInteger(depth) && depth >= 1, operator, "a depth of 1 or more", depth);
  let count = await action.measure(partials);
  const fanIn = Math.max(2, Math.ceil(count ** (1 / depth)));
  while (count > fanIn + Math.ceil(count / fanIn)) {
    count = Math.ceil(count / fanIn);
    const keyed = transduce<T, [number, T]>(partials, operator, (emit, task) => ({
      push: (partial) => emit([Math.floor(task.partition / fanIn), partial]),
    }));
    partials = valuesOf(reduced(keyed, operator, merge, new IndexPartitioner(count)), operator);
  }
  return collect(action, partials);
}

function reduceIn<T>(rdd: RDD<T>, operator: string, fn: Merge<T>, depth: number): Promise<T> {
  return act(rdd, operator, async (action) => {
    const merge = checked(fn, operator);
    const partials = transduce<T, T>(rdd, operator, (emit, task) => {
      let isEmpty = true;
      let result: T;
      return {
        push(record) {
          if (isEmpty) result = task.mayReuseRecords() ? task.copier(record)() : record;
          else result = merge(result, record);
          isEmpty = false;
        },
        end: () => isEmpty || emit(result),
      };
    });
    const results = await mergeInLevels(action, partials, operator, merge, depth);
    theOnly(results, operator);
    return results.reduce(merge);
  });
}

function aggregateIn<T, S>(
  rdd: RDD<T>,
  operator: string,
  zero: S,
  add: (state: S, record: T) => S,
  fn: Merge<S>,
  depth: number,
): Promise<S> {
  return act(rdd, operator, async (action) => {
    const merge = checked(fn, operator);
    const start = copyValue(zero, rdd.node.engine.code.classes);
    const partials = foldPartitions(rdd, operator, (task) => task.copier(zero)(), checked(add, operator));
    return (await mergeInLevels(action, partials, operator, merge, depth)).reduce(merge, start);
  });
}

async function leading<T>(
  action: Action,
  rdd: RDD<T>,
  operator: string,
  n: number,
  direction: 1 | -1,
  key: SortKey<T> = (record) => record,
): Promise<T[]> {
  checkRecordCount(n, operator);
  checkSyncCallbacks(operator, key);
  checkKeyFunction(key, operator);
  if (n === 0) return [];
  const candidates = transduce<T, Ranked<T>>(rdd, operator, (emit, task) => {
    const leaders = new Leaders<T>(n, direction);
    return {
      push(record) {
        const rank = notPromise(key(record), operator);
        if (leaders.wants(rank)) leaders.add([task.copier(rank)(), task.copier(record)()]);
      },
      end: () => pushAll(leaders.sorted(), emit),
    };
  });
  const leaders = new Leaders<T>(n, direction);
  for (const entry of await collect(action, candidates)) leaders.add(entry);
  return leaders.sorted().map(([, record]) => record);
}

function countBy<T, K>(rdd: RDD<T>, operator: string, keyOf: (record: T) => K): Promise<Map<K, number>> {
  return act(rdd, operator, async (action) => {
    const ones = step<[K, number]>(rdd, operator, "map", (record: T) => [keyOf(record), 1]);
    return new KeyMap(
      await collect(
        action,
        reduced(ones, operator, (a, b) => a + b),
      ),
    );
  });
}

export class Aggregating {
  /** How many records there are. */
  count(this: RDD<unknown>): Promise<number> {
    return act(this, "count", async (action) =>
      (await countPartitions(action, this, "count")).reduce((a, b) => a + b, 0),
    );
  }

  /** How many pairs each key has, as a `Map` whose keys match by value. */
  countByKey<K>(this: RDD<Pair<K, unknown>>): Promise<Map<K, number>> {
    return countBy(this, "countByKey", (pair) => asPair(pair)[0]);
  }

  /** How often each record occurs, as a `Map` whose keys match by value. */
  countByValue<T>(this: RDD<T>): Promise<Map<T, number>> {
    return countBy(this, "countByValue", (record) => record);
  }

  /** Merges all records with an associative function. An empty RDD is an error. */
  reduce<T>(this: RDD<T>, fn: NoInfer<(a: T, b: T) => T>): Promise<T> {
    return reduceIn(this, "reduce", fn, 1);
  }

  /** Like `reduce`, but partitions' results meet in a tree of tasks, so the driver gets only a few. */
  treeReduce<T>(this: RDD<T>, fn: NoInfer<(a: T, b: T) => T>, depth?: number): Promise<T> {
    return reduceIn(this, "treeReduce", fn, depth ?? 2);
  }

  /** Like `reduce`, but each partition, and the driver, starts from a copy of `zero`. */
  fold<T>(this: RDD<T>, zero: NoInfer<T>, fn: NoInfer<(a: T, b: T) => T>): Promise<T> {
    return aggregateIn(this, "fold", zero, fn, fn, 1);
  }

  /** Folds each partition into a copy of `zero`, which may be of another type, and merges the results. */
  aggregate<T, S>(this: RDD<T>, zero: S, add: (state: S, record: T) => S, merge: (a: S, b: S) => S): Promise<S> {
    return aggregateIn(this, "aggregate", zero, add, merge, 1);
  }

  /** Like `aggregate`, but partitions' results meet in a tree of tasks, so the driver gets only a few. */
  treeAggregate<T, S>(
    this: RDD<T>,
    zero: S,
    add: (state: S, record: T) => S,
    merge: (a: S, b: S) => S,
    depth?: number,
  ): Promise<S> {
    return aggregateIn(this, "treeAggregate", zero, add, merge, depth ?? 2);
  }

  /** The `n` smallest records, by `key` if given, smallest first. */
  takeOrdered<T>(this: RDD<T>, n: number, key?: (record: T) => unknown): Promise<T[]> {
    return act(this, "takeOrdered", (action) => leading(action, this, "takeOrdered", n, 1, key));
  }

  /** The `n` largest records, by `key` if given, largest first. */
  top<T>(this: RDD<T>, n: number, key?: (record: T) => unknown): Promise<T[]> {
    return act(this, "top", (action) => leading(action, this, "top", n, -1, key));
  }

  /** The smallest record, by `key` if given. An empty RDD is an error. */
  min<T>(this: RDD<T>, key?: (record: T) => unknown): Promise<T> {
    return act(this, "min", async (action) => theOnly(await leading(action, this, "min", 1, 1, key), "min"));
  }

  /** The largest record, by `key` if given. An empty RDD is an error. */
  max<T>(this: RDD<T>, key?: (record: T) => unknown): Promise<T> {
    return act(this, "max", async (action) => theOnly(await leading(action, this, "max", 1, -1, key), "max"));
  }
}

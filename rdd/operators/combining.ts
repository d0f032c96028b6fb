import { notPromise } from "../../common/checks.ts";
import type { TaskContext } from "../../io/task-context.ts";
import type { Folding } from "../../plan/task/description.ts";
import { checkSyncCallbacks } from "../arguments.ts";
import { partitionerFor } from "../chosen-partitioner.ts";
import { oneToOne } from "../dependency.ts";
import type { Parts } from "../partitioner.ts";
import { keysOf, step } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import { isPartitionedBy, shuffleOf } from "../routing.ts";
import type { Hint, Pair } from "../types.ts";

type FoldingIn<V, C> = (task: TaskContext) => Folding<V, C>;

function reducing<V>(operator: string, fn: (a: V, b: V) => V): FoldingIn<V, V> {
  checkSyncCallbacks(operator, fn);
  return (task) => ({
    create: (value) => (typeof value === "object" && task.mayReuseRecords() ? task.copier(value)() : value),
    merge: (a, b) => notPromise(fn(a, b), operator),
  });
}

function foldingFrom<V, C>(operator: string, zero: C, add: (combined: C, value: V) => C): FoldingIn<V, C> {
  checkSyncCallbacks(operator, add);
  return (task) => {
    const freshZero = task.copier(zero);
    const merge = (combined: C, value: V): C => notPromise(add(combined, value), operator);
    return { create: (value) => merge(freshZero(), value), merge };
  };
}

/** Folds values before the shuffle and what that gives after it, or only the first if no shuffle is needed. */
function combine<K, V, C>(
  rdd: RDD<Pair<K, V>>,
  operator: string,
  values: FoldingIn<V, C>,
  results: FoldingIn<C, C>,
  parts?: Parts<K>,
): RDD<[K, C]> {
  const partitioner = partitionerFor(parts, [rdd], operator);
  const { code } = rdd.node.engine;
  const before = code.capture(values, operator);
  if (isPartitionedBy(rdd, partitioner))
    return rdd.derive({
      operator,
      partitioner,
      recipe: { kind: "combine", code: before },
      dependencies: [oneToOne(rdd)],
    });
  const after = (results as unknown) === values ? before : code.capture(results, operator);
  const dependencies = [shuffleOf(rdd, partitioner, before)];
  return rdd.derive({ operator, partitioner, recipe: { kind: "combine", code: after }, dependencies });
}

/** @internal */
export function reduced<K, V>(
  rdd: RDD<Pair<K, V>>,
  operator: string,
  fn: (a: V, b: V) => V,
  parts?: Parts<K>,
): RDD<[K, V]> {
  const folding = reducing(operator, fn);
  return combine(rdd, operator, folding, folding, parts);
}

/** @internal Each record as a key, with `null` for its value. */
export function asKeys<T>(rdd: RDD<T>, operator: string): RDD<[T, null]> {
  return step(rdd, operator, "map", (record: T) => [record, null]);
}

export class Combining {
  /** Folds each key's values: `create` starts from the first, `add` takes in each later one, and `merge` joins partial results. */
  combineByKey<K, V, C extends Hint>(
    this: RDD<Pair<K, V>>,
    create: (value: V) => C,
    add: NoInfer<(combined: C, value: V) => C>,
    merge: NoInfer<(a: C, b: C) => C>,
    parts?: Parts<K>,
  ): RDD<[K, C]> {
    checkSyncCallbacks("combineByKey", create, add);
    const values: FoldingIn<V, C> = (task) => ({
      create(value) {
        const first = notPromise(create(value), "combineByKey");
        return Object.is(first, value) && task.mayReuseRecords() ? task.copier(first)() : first;
      },
      merge: (combined, value) => notPromise(add(combined, value), "combineByKey"),
    });
    return combine(this, "combineByKey", values, reducing("combineByKey", merge), parts);
  }

  /** Merges each key's values with an associative function, within each partition first. */
  reduceByKey<K, V>(this: RDD<Pair<K, V>>, fn: NoInfer<(a: V, b: V) => V>, parts?: Parts<K>): RDD<[K, V]> {
    return reduced(this, "reduceByKey", fn, parts);
  }

  /** Like `reduceByKey`, but each key starts from a copy of `zero` in each partition. */
  foldByKey<K, V>(
    this: RDD<Pair<K, V>>,
    zero: NoInfer<V>,
    fn: NoInfer<(a: V, b: V) => V>,
    parts?: Parts<K>,
  ): RDD<[K, V]> {
    return combine(this, "foldByKey", foldingFrom("foldByKey", zero, fn), reducing("foldByKey", fn), parts);
  }

  /** Folds each key's values into a copy of `zero`, which may be of another type, and merges the partitions' results. */
  aggregateByKey<K, V, C>(
    this: RDD<Pair<K, V>>,
    zero: C,
    add: (combined: C, value: V) => C,
    merge: (a: C, b: C) => C,
    parts?: Parts<K>,
  ): RDD<[K, C]> {
    return combine(
      this,
      "aggregateByKey",
      foldingFrom("aggregateByKey", zero, add),
      reducing("aggregateByKey", merge),
      parts,
    );
  }

  /** One of each record, where records are equal as keys are. */
  distinct<T>(this: RDD<T>, parts?: Parts<T>): RDD<T> {
    return keysOf(
      reduced(asKeys(this, "distinct"), "distinct", (first) => first, parts),
      "distinct",
    );
  }
}

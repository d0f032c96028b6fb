import { check } from "../arguments.ts";
import { partitionerFor } from "../chosen-partitioner.ts";
import type { Partitioner, Parts } from "../partitioner.ts";
import { RangePartitioner } from "../range-partitioner.ts";
import type { RDD } from "../rdd.ts";
import { keyedDependency, shuffleOf } from "../routing.ts";
import type { Pair } from "../types.ts";
import { keyed } from "./mapping.ts";

function sortedWithin<K, V>(
  rdd: RDD<Pair<K, V>>,
  operator: string,
  partitioner: Partitioner,
  ascending = true,
): RDD<[K, V]> {
  const dependencies = [keyedDependency(rdd, partitioner)];
  return rdd.derive({ operator, recipe: { kind: "sort", ascending }, dependencies, partitioner });
}

/** @internal A comparator passed as a key would give an order that looks right and is not. */
export function checkKeyFunction(key: (...records: never[]) => unknown, operator: string): void {
  check(
    !(key?.length > 1) || key === parseInt,
    operator,
    "a function from one record to its sort key, not a comparator",
    key,
  );
}

export class Sorting {
  /** Sorts pairs by key across all partitions, ascending by default. Pairs with equal keys keep their order. */
  sortByKey<K, V>(this: RDD<Pair<K, V>>, ascending?: boolean, n?: number): RDD<[K, V]> {
    return sortedWithin(this, "sortByKey", new RangePartitioner(n, this, ascending), ascending);
  }

  /** Sorts records by what `key` gives, ascending by default. Records with equal keys keep their order. */
  sortBy<T>(this: RDD<T>, key: (record: T) => unknown, ascending?: boolean, n?: number): RDD<T> {
    checkKeyFunction(key, "sortBy");
    const pairs = keyed(this, "sortBy", key);
    const partitioner = new RangePartitioner(n, pairs, ascending);
    return this.derive({
      operator: "sortBy",
      recipe: { kind: "sort", ascending: partitioner.ascending, dropsKeys: true },
      dependencies: [shuffleOf(pairs, partitioner)],
      measure: () => ({ partitions: partitioner.numPartitions }),
    });
  }

  /** Lays pairs out by `parts`, and sorts each partition by key. */
  repartitionAndSortWithinPartitions<K, V>(this: RDD<Pair<K, V>>, parts: Parts<K>): RDD<[K, V]> {
    const operator = "repartitionAndSortWithinPartitions";
    return sortedWithin(this, operator, partitionerFor(parts, [this], operator));
  }
}

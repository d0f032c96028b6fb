import { check, checkFlag, checkPartitionCount } from "../arguments.ts";
import { partitionerFor } from "../chosen-partitioner.ts";
import type { NarrowDependency } from "../dependency.ts";
import { shareWithTasks } from "../../closure/shared.ts";
import { countOf } from "../node.ts";
import { Partitioner, type Parts } from "../partitioner.ts";
import { checkSiblings, transduce, valuesOf } from "../primitives.ts";
import { seededRandom } from "../random.ts";
import type { RDD } from "../rdd.ts";
import { isPartitionedBy, shuffleOf } from "../routing.ts";
import type { Pair } from "../types.ts";

/** @internal For keys that are themselves partition indexes. */
export class IndexPartitioner extends Partitioner<number> {
  readonly numPartitions: number;

  constructor(numPartitions: number) {
    super();
    this.numPartitions = numPartitions;
  }

  getPartition(index: number): number {
    return index;
  }
}

shareWithTasks({ IndexPartitioner });

/** @internal */
export function unionOf<T>(rdds: readonly RDD<T>[]): RDD<T> {
  check(rdds[0]?.node, "union", "RDDs", rdds[0]);
  checkSiblings(rdds[0], rdds, "union");
  const parts = [...rdds];
  let starts: number[] | undefined;
  const startOf = (index: number): number => {
    let total = 0;
    starts ??= [0, ...parts.map((rdd) => (total += countOf(rdd)))];
    return starts[index];
  };
  const dependencies = parts.map((rdd, i): NarrowDependency => ({
    kind: "range",
    rdd,
    parents: (partition) => (partition >= startOf(i) && partition < startOf(i + 1) ? [partition - startOf(i)] : []),
  }));
  const measure = (): { partitions: number } => ({ partitions: startOf(parts.length) });
  return parts[0].derive({ operator: "union", recipe: { kind: "concat" }, dependencies, measure });
}

function shuffled<T>(rdd: RDD<T>, operator: string, partitioner: Partitioner): RDD<T> {
  return rdd.derive({ operator, recipe: { kind: "concat" }, dependencies: [shuffleOf(rdd, partitioner)], partitioner });
}

export class Partitioning {
  /** This RDD's partitions, then the other's. Duplicates stay. */
  union<T, U>(this: RDD<T>, other: RDD<U>): RDD<T | U> {
    return unionOf<T | U>([this, other]);
  }

  /** Lays pairs out by key, so that later joins and reductions with an equal partitioner need no shuffle. */
  partitionBy<K, V>(this: RDD<Pair<K, V>>, parts: Parts<K>): RDD<[K, V]> {
    check(parts !== undefined, "partitionBy", "a partition count or a Partitioner", parts);
    const partitioner = partitionerFor(parts, [this], "partitionBy");
    return (isPartitionedBy(this, partitioner) ? this : shuffled(this, "partitionBy", partitioner)) as RDD<[K, V]>;
  }

  /** Deals the records out evenly to `n` partitions, through a shuffle. */
  repartition<T>(this: RDD<T>, n: number): RDD<T> {
    checkPartitionCount(n, "repartition");
    const dealt = transduce<T, [number, T]>(this, "repartition", (emit, task) => {
      let next = Math.floor(seededRandom(0, task.partition)() * n);
      return { push: (record) => emit([next++ % n, record]) };
    });
    return valuesOf(shuffled(dealt, "repartition", new IndexPartitioner(n)), "repartition");
  }

  /** Joins neighbouring partitions until there are at most `n`, and keeps the order. With `shuffle`, it is `repartition`. */
  coalesce<T>(this: RDD<T>, n: number, shuffle?: boolean): RDD<T> {
    checkPartitionCount(n, "coalesce");
    checkFlag(shuffle ?? false, "coalesce", "shuffle");
    if (shuffle) return this.repartition(n);
    const count = (): number => Math.min(n, countOf(this));
    const cut = (partition: number): number => Math.floor((partition * countOf(this)) / count());
    const parents = (partition: number): number[] =>
      Array.from({ length: cut(partition + 1) - cut(partition) }, (_, i) => cut(partition) + i);
    return this.derive({
      operator: "coalesce",
      signature: String(n),
      recipe: { kind: "concat" },
      dependencies: [{ kind: "coalesce", rdd: this, parents }],
      measure: () => ({ partitions: count() }),
    });
  }
}

import { check, checkFlag, checkPartitionCount, checkSiblings } from "../../common/arguments.ts";
import type { Label } from "../../plan/label.ts";
import { IndexPartitioner, type Partitioner, type Parts } from "../partitioner.ts";
import { RDD } from "../rdd.ts";
import { isPartitionedBy, partitionerFor, shuffled } from "../shuffle.ts";
import type { Pair } from "../types.ts";

/** @internal */
export function unionOf<T>(rdds: readonly RDD<T>[]): RDD<T> {
  const [first] = rdds;
  check(first instanceof RDD, "union", "RDDs", first);
  checkSiblings(first, rdds, "union");
  return first.derive(first.label("union"), { kind: "union" }, { parents: [...rdds] });
}

function moved<T>(rdd: RDD<unknown>, label: Label, partitioner: Partitioner): RDD<T> {
  return rdd.derive(label, { kind: "identity" }, { parents: [shuffled(rdd, label, partitioner)], partitioner });
}

export class Partitioning {
  /** This RDD's partitions, then the other's. Duplicates stay. */
  union<T, U>(this: RDD<T>, other: RDD<U>): RDD<T | U> {
    return unionOf<T | U>([this, other]);
  }

  /** Lays pairs out by key, so that later joins and reductions with an equal partitioner need no shuffle. */
  partitionBy<K, V>(this: RDD<Pair<K, V>>, parts: Parts<K>): RDD<[K, V]> {
    check(parts !== undefined, "partitionBy", "a partition count or a Partitioner", parts);
    const label = this.label("partitionBy");
    const partitioner = partitionerFor(parts, [this], label);
    return isPartitionedBy(this, partitioner) ? (this as RDD<[K, V]>) : moved(this, label, partitioner);
  }

  /** Deals the records out evenly to `n` partitions, through a shuffle. */
  repartition<T>(this: RDD<T>, n: number): RDD<T> {
    checkPartitionCount(n, "repartition");
    const label = this.label("repartition");
    const dealt = this.derive(label, { kind: "roundRobin", partitions: n });
    return moved(dealt, label, new IndexPartitioner(n)).derive(label, { kind: "values" });
  }

  /** Joins neighbouring partitions until there are at most `n`, and keeps the order. With `shuffle`, it is `repartition`. */
  coalesce<T>(this: RDD<T>, n: number, shuffle?: boolean): RDD<T> {
    checkPartitionCount(n, "coalesce");
    checkFlag(shuffle ?? false, "coalesce", "shuffle");
    return shuffle ? this.repartition(n) : this.derive(this.label("coalesce"), { kind: "coalesce", partitions: n });
  }
}

import type { Closure, Blob } from "../closure/job-code.ts";
import { ChosenPartitioner } from "./chosen-partitioner.ts";
import { type Dependency, oneToOne, type ShuffleDependency } from "./dependency.ts";
import type { Later } from "./node.ts";
import { isPlainHash, type Partitioner } from "./partitioner.ts";
import { RangePartitioner } from "./range-partitioner.ts";
import type { RDD } from "./rdd.ts";

/** A partitioner in the form that is sent to tasks. Mayfly's own kinds work on encoded keys. */
export type RoutingSource = { readonly signature: string } & (
  | { readonly kind: "hash" }
  | { readonly kind: "range"; readonly bounds: Later<Blob>; readonly ascending: boolean }
  | { readonly kind: "custom"; readonly code: Closure }
);

function routingOf(partitioner: Partitioner, rdd: RDD<unknown>): RoutingSource {
  if (partitioner instanceof ChosenPartitioner) return { kind: "hash", signature: "chosen" };
  if (isPlainHash(partitioner)) return { kind: "hash", signature: `hash ${partitioner.numPartitions}` };
  if (partitioner instanceof RangePartitioner) {
    const { bounds, ascending, signature } = partitioner;
    return { kind: "range", bounds, ascending, signature };
  }
  const code = rdd.node.engine.code.capture((key: unknown) => partitioner.getPartition(key), "a partitioner");
  return { kind: "custom", code, signature: `${partitioner.numPartitions} ${code.fingerprint}` };
}

export function shuffleOf(rdd: RDD<unknown>, partitioner: Partitioner, combine?: Closure): ShuffleDependency {
  return { kind: "shuffle", rdd, partitioner, routing: routingOf(partitioner, rdd), combine };
}

export function isPartitionedBy(rdd: RDD<unknown>, partitioner: Partitioner): boolean {
  return rdd.partitioner === partitioner || (rdd.partitioner !== undefined && partitioner.equals(rdd.partitioner));
}

/** Whether a dependency is a shuffle follows from the partitioners, not from the operator. */
export function keyedDependency(rdd: RDD<unknown>, partitioner: Partitioner): Dependency {
  return isPartitionedBy(rdd, partitioner) ? oneToOne(rdd) : shuffleOf(rdd, partitioner);
}

import type { Closure } from "../closure/job-code.ts";
import type { Partitioner } from "./partitioner.ts";
import type { RDD } from "./rdd.ts";
import type { RoutingSource } from "./routing.ts";

/** How an RDD follows from one parent, which is `rdd`. */
export type Dependency = NarrowDependency | ShuffleDependency;

/** Each partition is computed from a few known partitions of the parent, in the same task. */
export interface NarrowDependency {
  readonly kind: "one-to-one" | "range" | "coalesce" | "cartesian";
  readonly rdd: RDD<unknown>;
  /** The parent's partitions that `partition` reads. It throws while a count still depends on a listing. */
  parents(partition: number): number[];
}

/** Each partition reads from every partition of the parent, so a stage ends here. */
export interface ShuffleDependency {
  readonly kind: "shuffle";
  readonly rdd: RDD<unknown>;
  readonly partitioner: Partitioner;
  /** @internal */
  readonly routing: RoutingSource;
  /** @internal A `Folding` that map tasks apply before they write. */
  readonly combine?: Closure;
}

/** @internal */
export function oneToOne(rdd: RDD<unknown>): NarrowDependency {
  return { kind: "one-to-one", rdd, parents: (partition) => [partition] };
}

// The partitioners that follow from the size or the records of RDDs.
import { partitionOfHash } from "../codec/key-format.ts";
import { compareKeys, hashKey } from "../codec/keys.ts";
import { check, checkFlag, checkPartitionCount } from "../common/arguments.ts";
import { UsageError } from "../common/errors.ts";
import type { Label } from "../plan/label.ts";
import type { Pass } from "../plan/node.ts";
import { defaultWidth } from "../plan/partitions.ts";
import { boundsPass } from "../plan/passes.ts";
import { rangeOf } from "../plan/statistics/range-bounds.ts";
import { Partitioner } from "./partitioner.ts";
import { RDD } from "./rdd.ts";
import type { Pair } from "./types.ts";

const widthFor = (rdds: readonly RDD<unknown>[]): number =>
  defaultWidth(
    rdds.map(({ node }) => node),
    rdds[0].engine.parallelism,
  );

/** @internal A hash partitioner whose width Mayfly chooses. It equals only itself, since its width may not be known yet. */
export class DefaultPartitioner extends Partitioner {
  readonly basis: readonly RDD<unknown>[];

  constructor(basis: readonly RDD<unknown>[]) {
    super();
    this.basis = basis;
  }

  get numPartitions(): number {
    return widthFor(this.basis);
  }

  getPartition(key: unknown): number {
    return partitionOfHash(hashKey(key), this.numPartitions);
  }
}

/** Puts keys in order across partitions, in ranges of about equal size that it finds by sampling `rdd`. */
export class RangePartitioner extends Partitioner {
  /** Whether the first partition holds the smallest keys. */
  readonly ascending: boolean;
  /** @internal */
  readonly id: string;
  /** @internal */
  readonly basis: readonly [RDD<unknown>];
  readonly #count: number | undefined;
  #pass: Pass | undefined;
  #bounds: unknown[] | undefined;

  /** If `numPartitions` is `undefined`, it follows from the size of the input. */
  constructor(numPartitions: number | undefined, rdd: RDD<Pair<unknown, unknown>>, ascending = true) {
    super();
    check(rdd instanceof RDD, "RangePartitioner", "an RDD to sample", rdd);
    checkFlag(ascending, "A sort", "ascending");
    this.#count = numPartitions === undefined ? undefined : checkPartitionCount(numPartitions, "A sort");
    this.id = rdd.engine.fingerprint(`ranges ${this.#count} ${ascending} ${rdd.id}`);
    this.basis = [rdd];
    this.ascending = ascending;
  }

  get numPartitions(): number {
    return this.#count ?? widthFor(this.basis);
  }

  /** Works once an action has used this partitioner, since only then are the ranges known. */
  getPartition(key: unknown): number {
    this.#bounds ??= this.#pass && (this.basis[0].engine.resultOf(this.#pass) as unknown[] | undefined);
    if (!this.#bounds) throw new UsageError("A RangePartitioner has no ranges until an action has used it.");
    return rangeOf(key, this.#bounds, this.ascending, compareKeys);
  }

  /** @internal The pass that finds the ranges. All shuffles with this partitioner share it. */
  passFor(label: Label): Pass {
    return (this.#pass ??= boundsPass({ id: this.id, label }, this.basis[0].node, this.numPartitions));
  }
}

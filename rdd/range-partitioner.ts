import { blobOf } from "../closure/blob.ts";
import type { Blob } from "../closure/job-code.ts";
import { encodeValue } from "../codec/codec.ts";
import { compareKeys } from "../codec/keys.ts";
import { UsageError } from "../common/errors.ts";
import { check, checkFlag, checkPartitionCount } from "./arguments.ts";
import { chooseWidth } from "./chosen-partitioner.ts";
import type { Action } from "./engine.ts";
import { Later } from "./node.ts";
import { Partitioner } from "./partitioner.ts";
import { transduce } from "./primitives.ts";
import { chooseBounds, type KeySample, rangeOf, sampleKeys, sampleSize } from "./range-bounds.ts";
import type { RDD } from "./rdd.ts";
import type { Pair } from "./types.ts";

/** Puts keys in order across partitions, in ranges of about equal size that it finds by sampling `rdd`. */
export class RangePartitioner extends Partitioner {
  /** Whether the first partition holds the smallest keys. */
  readonly ascending: boolean;
  /** @internal */
  readonly bounds: Later<Blob> = new Later((action) => this.#findBounds(action));
  readonly #count: number | undefined;
  readonly #rdd: RDD<unknown>;
  #keys: unknown[] | undefined;

  /** If `numPartitions` is `undefined`, it follows from the size of the input. */
  constructor(numPartitions: number | undefined, rdd: RDD<Pair<unknown, unknown>>, ascending = true) {
    super();
    check(rdd?.node, "RangePartitioner", "an RDD to sample", rdd);
    checkFlag(ascending, "A sort", "ascending");
    this.#count = numPartitions === undefined ? undefined : checkPartitionCount(numPartitions, "A sort");
    this.#rdd = rdd;
    this.ascending = ascending;
  }

  get numPartitions(): number {
    return this.#count ?? chooseWidth([this.#rdd]);
  }

  /** Works once an action has used this partitioner, since only then are the ranges known. */
  getPartition(key: unknown): number {
    if (!this.#keys) throw new UsageError("A RangePartitioner has no ranges until an action has used it.");
    return rangeOf(key, this.#keys, this.ascending, compareKeys);
  }

  /** @internal */
  override basis(): readonly RDD<unknown>[] {
    return [this.#rdd];
  }

  /** @internal */
  get signature(): string {
    return `${this.#count} ${this.ascending} ${this.#rdd.node.fingerprint}`;
  }

  async #findBounds(action: Action): Promise<Blob> {
    const size = sampleSize(await action.measure(this.#rdd), this.numPartitions);
    const sampled = transduce<unknown, KeySample>(this.#rdd, "sort sample", (emit, task) =>
      sampleKeys(size)(emit, task),
    );
    const samples = this.numPartitions === 1 ? [] : await action.run(sampled, { internal: true, isHint: true });
    this.#keys = chooseBounds(samples.flat(), this.numPartitions);
    return blobOf(encodeValue(this.#keys, this.#rdd.node.engine.code.classes));
  }
}

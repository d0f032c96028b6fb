import { partitionOfHash } from "../codec/key-format.ts";
import { hashKey } from "../codec/keys.ts";
import { MB } from "../common/units.ts";
import { checkPartitionCount } from "./arguments.ts";
import { sizeOf } from "./node.ts";
import { HashPartitioner, Partitioner, type Parts } from "./partitioner.ts";
import type { RDD } from "./rdd.ts";

const BYTES_PER_PARTITION = 128 * MB;

/** Wide enough for the input's bytes and, where the input is split as finely, for the backend's parallelism. */
export function chooseWidth(rdds: readonly RDD<unknown>[]): number {
  const sizes = rdds.map(sizeOf);
  const bytes = sizes.reduce((sum, size) => sum + size.bytes, 0);
  const widest = Math.max(...sizes.map((size) => size.partitions));
  return Math.max(1, Math.ceil(bytes / BYTES_PER_PARTITION), Math.min(widest, rdds[0].node.engine.parallelism));
}

/** A hash partitioner whose width Mayfly chooses. It equals only itself, since its width may not be known yet. */
export class ChosenPartitioner extends Partitioner {
  readonly #rdds: readonly RDD<unknown>[];

  constructor(rdds: readonly RDD<unknown>[]) {
    super();
    this.#rdds = rdds;
  }

  get numPartitions(): number {
    return chooseWidth(this.#rdds);
  }

  getPartition(key: unknown): number {
    return partitionOfHash(hashKey(key), this.numPartitions);
  }

  override basis(): readonly RDD<unknown>[] {
    return this.#rdds;
  }
}

/** With no `parts`, the largest input that is already partitioned stays where it is. */
export function partitionerFor(parts: Parts | undefined, rdds: readonly RDD<unknown>[], operator: string): Partitioner {
  if (parts instanceof Partitioner) {
    if (parts.basis().length === 0) checkPartitionCount(parts.numPartitions, `The partitioner of ${operator}`);
    return parts;
  }
  if (parts !== undefined) return new HashPartitioner(checkPartitionCount(parts, operator));
  // A width that a listing decides counts as large, whether or not it is known yet, so that timing changes no plan.
  const widthOf = (partitioner: Partitioner): number =>
    partitioner.basis().length ? Infinity : partitioner.numPartitions;
  const existing = rdds.flatMap((rdd) => rdd.partitioner ?? []);
  if (existing.length === 0) return new ChosenPartitioner(rdds);
  return existing.reduce((best, next) => (widthOf(next) > widthOf(best) ? next : best));
}

// How many partitions a node has, and which partitions of its inputs each one reads.
import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";
import { MB } from "../common/units.ts";
import type { Operation, PlanNode, Size } from "./node.ts";

const BYTES_PER_PARTITION = 128 * MB;

const totalOf = (sizes: readonly Size[], field: keyof Size): number =>
  sizes.reduce((sum, size) => sum + size[field], 0);

/** Wide enough for the inputs' bytes and, where they are split as finely, for the backend's parallelism. */
export function defaultWidth(inputs: readonly Size[], parallelism: number): number {
  const widest = Math.max(...inputs.map(({ partitions }) => partitions));
  return Math.max(1, Math.ceil(totalOf(inputs, "bytes") / BYTES_PER_PARTITION), Math.min(widest, parallelism));
}

export function sizeAfter({ operator, label }: Operation, inputs: readonly Size[]): Size {
  const [first, second] = inputs;
  const bytes = totalOf(inputs, "bytes");
  switch (operator.kind) {
    case "union":
      return { partitions: totalOf(inputs, "partitions"), bytes };
    case "coalesce":
      return { partitions: Math.min(operator.partitions, first.partitions), bytes };
    case "cartesian":
      return {
        partitions: first.partitions * second.partitions,
        bytes: first.bytes * second.partitions + second.bytes * first.partitions,
      };
    default:
      if (inputs.every(({ partitions }) => partitions === first.partitions))
        return { partitions: first.partitions, bytes };
      throw new UsageError(
        `${label.operator} needs RDDs with the same number of partitions, but got ${excerpt(inputs.map(({ partitions }) => partitions))}.`,
      );
  }
}

/** For each input, the partitions that `partition` reads. */
export function partitionsRead({ operator, inputs, partitions }: PlanNode, partition: number): number[][] {
  switch (operator.kind) {
    case "union": {
      let end = 0;
      return inputs.map((input) => {
        const start = end;
        end += input.partitions;
        return partition >= start && partition < end ? [partition - start] : [];
      });
    }
    case "coalesce": {
      const [start, end] = [partition, partition + 1].map((i) => Math.floor((i * inputs[0].partitions) / partitions));
      return [Array.from({ length: end - start }, (_, i) => start + i)];
    }
    case "cartesian":
      return [[Math.floor(partition / inputs[1].partitions)], [partition % inputs[1].partitions]];
    default:
      return inputs.map(() => [partition]);
  }
}

// Operators that are given whole partitions.
import { UsageError } from "../../common/errors.ts";
import type { Spool } from "../memory/spool.ts";
import type { OperatorContext } from "../operator-context.ts";
import { PartitionRecords } from "./partition-records.ts";

type Inputs = readonly Spool<unknown>[];

const forUser = (inputs: Inputs): PartitionRecords<unknown>[] => inputs.map((input) => new PartitionRecords(input));

/** Each gives its records, or a promise of them. */
export const PARTITION_WISE = {
  mapPartitions: (inputs, { functions: [fn] }) => fn(...forUser(inputs)),

  mapPartitionsWithIndex: (inputs, { functions: [fn], partition }) => fn(partition, ...forUser(inputs)),

  zipPartitions: (inputs, { functions: [fn] }) => fn(...forUser(inputs)),

  async foreachPartition(inputs, { functions: [fn] }) {
    await fn(...forUser(inputs));
    return [];
  },

  *zip(inputs, { partition }) {
    const [lefts, rights] = inputs.map((input) => input.read());
    for (let a = lefts.next(), b = rights.next(); !(a.done && b.done); a = lefts.next(), b = rights.next()) {
      if (a.done || b.done)
        throw new UsageError(`zip needs the same number of records on both sides, but partition ${partition} differs.`);
      yield [a.value, b.value];
    }
  },

  *cartesian([left, right]) {
    for (const a of left.read()) for (const b of right.read()) yield [a, b];
  },
} satisfies Record<string, (inputs: Inputs, context: OperatorContext) => unknown>;

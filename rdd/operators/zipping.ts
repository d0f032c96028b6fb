import { UsageError } from "../../common/errors.ts";
import type { Transducer } from "../../io/task-context.ts";
import { check, checkCallback } from "../arguments.ts";
import { type NarrowDependency, oneToOne } from "../dependency.ts";
import { countOf, type Definition, sizeOf } from "../node.ts";
import { checkSiblings, countPartitions, partitionwise, transduceAfter } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import type { Hint, Partition, Records } from "../types.ts";

function sideBySide(
  operator: string,
  rdds: readonly RDD<unknown>[],
): Omit<Definition, "recipe"> & { dependencies: NarrowDependency[] } {
  checkSiblings(rdds[0], rdds, operator);
  const measure = (): object => {
    const counts = rdds.map(countOf);
    check(new Set(counts).size === 1, operator, "RDDs with the same number of partitions", counts);
    return {};
  };
  return { operator, dependencies: rdds.map(oneToOne), measure };
}

/** @internal Pairs each record with its position, given the partitions' sizes, which a lone partition does not need. */
export function numbering<T>(operator: string, counts: readonly number[]): Transducer<T, [T, number]> {
  let total = 0;
  const ends = counts.map((count) => (total += count));
  return (emit, { partition }) => {
    let position = ends[partition - 1] ?? 0;
    return {
      push: (record) => emit([record, position++]),
      end() {
        if (ends.length > 0 && position !== ends[partition])
          throw new UsageError(`${operator} got other records than when it counted them. Call cache() before it.`);
      },
    };
  };
}

export class Zipping {
  /** Pairs records by position. Both RDDs need the same number of partitions, and of records in each. */
  zip<T, U>(this: RDD<T>, other: RDD<U>): RDD<[T, U]> {
    return partitionwise<[T, U], [T, U]>(sideBySide("zip", [this, other]), function* (task, left, right) {
      const lefts = left[Symbol.iterator]();
      const rights = right[Symbol.iterator]();
      for (let a = lefts.next(), b = rights.next(); !(a.done && b.done); a = lefts.next(), b = rights.next()) {
        if (a.done || b.done)
          throw new UsageError(
            `zip needs the same number of records on both sides, but partition ${task.partition} differs.`,
          );
        yield [a.value, b.value];
      }
    });
  }

  /** Calls `fn` with the partitions at each index of this RDD and the other. */
  zipPartitions<T, U, R extends Hint>(
    this: RDD<T>,
    other: RDD<U>,
    fn: (left: Partition<T>, right: Partition<U>) => Records<R>,
  ): RDD<R> {
    checkCallback(fn, "zipPartitions");
    return partitionwise<[T, U], R>(sideBySide("zipPartitions", [this, other]), (_, left, right) => fn(left, right));
  }

  /** Pairs each record with its position from 0. This takes an extra pass, to count the partitions. */
  zipWithIndex<T>(this: RDD<T>): RDD<[T, number]> {
    return transduceAfter(this, "zipWithIndex", async (action) => {
      const needsCounts = (await action.measure(this)) > 1;
      return numbering("zipWithIndex", needsCounts ? await countPartitions(action, this, "zipWithIndex", true) : []);
    });
  }

  /** Pairs each record with an id that no other has. Unlike `zipWithIndex`, it takes no extra pass and leaves gaps. */
  zipWithUniqueId<T>(this: RDD<T>): RDD<[T, number]> {
    return transduceAfter(this, "zipWithUniqueId", async (action) => {
      const partitions = await action.measure(this);
      return (emit, { partition }) => {
        let position = 0;
        return { push: (record) => emit([record, partition + partitions * position++]) };
      };
    });
  }

  /** Every record of this RDD paired with every record of the other. */
  cartesian<T, U>(this: RDD<T>, other: RDD<U>): RDD<[T, U]> {
    checkSiblings(this, [other], "cartesian");
    const dependencies: NarrowDependency[] = [
      { kind: "cartesian", rdd: this, parents: (partition) => [Math.floor(partition / countOf(other))] },
      { kind: "cartesian", rdd: other, parents: (partition) => [partition % countOf(other)] },
    ];
    const measure = (): { partitions: number; bytes: number } => ({
      partitions: countOf(this) * countOf(other),
      bytes: sizeOf(this).bytes * countOf(other) + sizeOf(other).bytes * countOf(this),
    });
    return partitionwise<[T, U], [T, U]>({ operator: "cartesian", dependencies, measure }, function* (_, left, right) {
      for (const a of left) for (const b of right.reread()) yield [a, b];
    });
  }
}

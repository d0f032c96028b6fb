import { blobOf } from "../../closure/blob.ts";
import { shareWithTasks } from "../../closure/shared.ts";
import type { ClassTable } from "../../codec/classes.ts";
import { encodeValue } from "../../codec/codec.ts";
import type { SplitReader } from "../../io/task-context.ts";
import { check, checkPartitionCount } from "../arguments.ts";
import type { Context } from "../context.ts";
import type { Action, Engine } from "../engine.ts";
import { Later, type Listing } from "../node.ts";
import { RDD } from "../rdd.ts";
import type { Hint } from "../types.ts";
import { unionOf } from "./partitioning.ts";

interface Run {
  readonly start: number;
  readonly step: number;
  readonly from: number;
  readonly to: number;
}

const NUMBERS_PER_BATCH = 4096;

function* countThrough({ start, step, from, to }: Run): Generator<number[]> {
  for (let first = from; first < to; first += NUMBERS_PER_BATCH) {
    const batch: number[] = [];
    for (let i = first; i < Math.min(to, first + NUMBERS_PER_BATCH); i++) batch.push(start + i * step);
    yield batch;
  }
}

shareWithTasks({ countThrough });

/** Cuts `length` items into even slices, where Spark cuts them. */
function slicesOf(
  length: number,
  count: number | undefined,
  engine: Engine,
  operator: string,
): { from: number; to: number }[] {
  const slices =
    count === undefined ? Math.max(1, Math.min(length, engine.parallelism)) : checkPartitionCount(count, operator);
  const cut = (i: number): number => Number((BigInt(i) * BigInt(length)) / BigInt(slices));
  return Array.from({ length: slices }, (_, i) => ({ from: cut(i), to: cut(i + 1) }));
}

/**
 * @internal An RDD with a partition for each split that `list` gives. The listing is journalled, so a resumed run reads
 * the same files. `signature` holds whatever decides the listing.
 */
export function sourceRdd<Split, T>(
  engine: Engine,
  operator: string,
  signature: string,
  list: (action: Action) => Promise<Listing<Split>>,
  read: SplitReader<Split, T>,
): RDD<T> {
  const listing = new Later((action) => engine.remember(`listing ${rdd.node.fingerprint}`, () => list(action)));
  const reader = engine.code.capture(read, operator);
  const rdd: RDD<T> = new RDD(engine, { operator, signature, recipe: { kind: "splits", reader, listing } });
  return rdd;
}

/** @internal */
export function recordsRdd<T>(engine: Engine, operator: string, partitions: readonly (readonly T[])[]): RDD<T> {
  const classNames = new Set<string>();
  const classes: ClassTable = {
    nameOf(prototype) {
      const name = engine.code.classes.nameOf(prototype);
      if (name !== undefined) classNames.add(name);
      return name;
    },
    prototypeOf: (name) => engine.code.classes.prototypeOf(name),
  };
  const slices = partitions.map((records) => blobOf(encodeValue(records, classes)));
  return new RDD(engine, {
    operator,
    signature: slices.map((slice) => slice.hash).join(),
    recipe: { kind: "records", slices },
    ambient: engine.code.ambientOf(classNames),
    measure: () => ({ partitions: slices.length, bytes: slices.reduce((sum, slice) => sum + slice.bytes.length, 0) }),
  });
}

export class Creating {
  /** Copies items from the driver, as they are now, into `n` partitions. */
  parallelize<T extends Hint>(this: Context, items: Iterable<T> & object, n?: number): RDD<T> {
    check(typeof items === "object" && items?.[Symbol.iterator], "parallelize", "an array or another iterable", items);
    const records = Array.from(items);
    const slices = slicesOf(records.length, n, this.engine, "parallelize");
    return recordsRdd(
      this.engine,
      "parallelize",
      slices.map(({ from, to }) => records.slice(from, to)),
    );
  }

  /** The numbers from `start` up or down to `end`, which is left out. The default `step` is 1. */
  range(this: Context, start: number, end: number, step?: number, n?: number): RDD<number> {
    step ??= 1;
    const length = Math.max(0, Math.ceil((end - start) / step));
    const isValid = [start, end, step].every(Number.isFinite) && step !== 0 && Number.isSafeInteger(length);
    check(isValid, "range", "finite numbers for start, end and step, and a step other than 0", [start, end, step]);
    // With a fractional step, rounding can put the last number on `end`.
    const count = length > 0 && (end - (start + (length - 1) * step)) * step <= 0 ? length - 1 : length;
    const splits = slicesOf(count, n, this.engine, "range").map((slice): Run => ({ start, step, ...slice }));
    const reader = this.engine.code.capture(countThrough, "range");
    return new RDD(this.engine, {
      operator: "range",
      signature: [start, end, step, splits.length].join(),
      recipe: { kind: "splits", reader, listing: Later.of({ splits, bytes: 8 * count }) },
    });
  }

  /** An RDD with no partitions. */
  emptyRDD<T = never>(this: Context): RDD<T> {
    return recordsRdd(this.engine, "emptyRDD", []);
  }

  /** The partitions of each RDD, one after another. */
  union<T>(this: Context, rdds: readonly RDD<T>[]): RDD<T> {
    check(Array.isArray(rdds), "union", "an array of RDDs", rdds);
    return rdds.length === 0 ? this.emptyRDD() : unionOf(rdds);
  }
}

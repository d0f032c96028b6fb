import { types } from "node:util";
import { UsageError } from "./errors.ts";
import { excerpt } from "./excerpt.ts";

const MAX_PARTITIONS = 1_000_000;

export function check(holds: unknown, operator: string, need: string, got: unknown): asserts holds {
  if (!holds) throw new UsageError(`${operator} needs ${need}, but got ${excerpt(got)}.`);
}

export function checkPartitionCount(count: unknown, operator: string): number {
  const isValid = typeof count === "number" && Number.isInteger(count) && count >= 1 && count <= MAX_PARTITIONS;
  check(isValid, operator, `a partition count that is a whole number from 1 to ${MAX_PARTITIONS}`, count);
  return count;
}

export function checkRecordCount(count: number, operator: string): void {
  check(Number.isInteger(count) && count >= 0, operator, "a count that is a whole number, 0 or more", count);
}

export function checkFlag(flag: boolean, operator: string, name: string): void {
  check(typeof flag === "boolean", operator, `true or false for ${name}`, flag);
}

export function checkCallback(callback: unknown, operator: string): void {
  check(typeof callback === "function", operator, "a function", callback);
}

export function checkSyncCallbacks(operator: string, ...callbacks: unknown[]): void {
  for (const callback of callbacks) {
    checkCallback(callback, operator);
    if (types.isAsyncFunction(callback))
      throw new UsageError(`The callback of ${operator} cannot be async. Do async work in map, then call ${operator}.`);
  }
}

/** A comparator passed as a key would give an order that looks right and is not. */
export function checkKeyFunction(key: (...records: never[]) => unknown, operator: string): void {
  checkSyncCallbacks(operator, key);
  check(
    key.length <= 1 || key === parseInt,
    operator,
    "a function from one record to its sort key, not a comparator",
    key,
  );
}

/** RDDs that are combined must belong to one run. */
export function checkSiblings(rdd: { engine: object }, others: readonly { engine: object }[], operator: string): void {
  for (const other of others) check(other?.engine === rdd.engine, operator, "an RDD of the same run", other);
}

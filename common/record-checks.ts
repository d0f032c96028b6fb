import { UsageError } from "./errors.ts";
import { excerpt } from "./excerpt.ts";
import { MB } from "./units.ts";

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && typeof (value as PromiseLike<unknown>).then === "function";
}

/** Passes on the result of a callback that must not be asynchronous. */
export function notPromise<T>(result: T, operator: string): T {
  if (!isPromise(result)) return result;
  // Its rejection, if any, would otherwise end the process before this error is reported.
  Promise.resolve(result).catch(() => {});
  throw new UsageError(`The callback of ${operator} returned a promise. Do async work in map, then call ${operator}.`);
}

/** Applies `next` to the result of a callback that may be asynchronous. */
export function andThen<T, U>(result: T | PromiseLike<T>, next: (value: T) => U): U | PromiseLike<U> {
  return isPromise(result) ? (result as PromiseLike<T>).then(next) : next(result as T);
}

export function asPair<P>(record: P): P & readonly [unknown, unknown] {
  if (Array.isArray(record) && record.length === 2) return record as P & [unknown, unknown];
  throw new UsageError(`This operator needs [key, value] pairs, but a record is ${excerpt(record)}. Use map or keyBy.`);
}

/** Checks what a callback gave as its records. */
export function asRecords<T>(result: Iterable<T> | AsyncIterable<T>): Iterable<T> | AsyncIterable<T> {
  if (typeof result === "string")
    throw new UsageError(
      `A callback returned the string ${excerpt(result)} as its records. Return [text] for one record, or [...text] for its characters.`,
    );
  if (typeof result === "object" && result !== null && (Symbol.iterator in result || Symbol.asyncIterator in result))
    return result;
  throw new UsageError(
    `A callback returned ${excerpt(result)} where an iterable of records is needed. Return [] for none.`,
  );
}

export function resultTooLarge(maxBytes: number): UsageError {
  return new UsageError(
    `The result is too large for the driver, which takes ${Math.round(maxBytes / MB)} MB. ` +
      "Write it with a saveAs… action, or read it a partition at a time with toLocalIterator.",
  );
}

import { UsageError } from "../../../../common/errors.ts";
import { excerpt } from "../../../../common/excerpt.ts";
import { type Key, RANGES, type Term } from "../options.ts";
import type { Field, Leaf } from "./fields.ts";
import type { ChunkStatistics } from "./statistics.ts";
import { narrow } from "./value-types.ts";

/** A term of a filter, fitted to a column of one file. */
export interface Test {
  /** Absent if the file lacks the column, which then counts as null. */
  readonly leaf: Leaf | undefined;
  readonly holds: (key: Key | null) => boolean;
  /** False only if it holds for no value in a chunk. */
  readonly mayHold: (summary: ChunkStatistics) => boolean;
}

/** Statistics leave NaN out, and order strings by UTF-8, which agrees with JavaScript only below the surrogates. */
export const statisticsApplyTo = (key: Key): boolean =>
  typeof key === "string" ? !/[\ud800-\uffff]/.test(key) : !Number.isNaN(key);

/** One form for each integer, so that a Set can find it. */
function canonical(key: Key | null): Key | null {
  if (typeof key === "bigint") return narrow(key);
  return Number.isInteger(key) && !Number.isSafeInteger(key) ? BigInt(key as number) : key;
}

function mayHave({ min, max, mayHaveNulls, onlyNulls }: ChunkStatistics, key: Key | null): boolean {
  if (key === null) return mayHaveNulls;
  const isOutside = (min !== undefined && key < min) || (max !== undefined && key > max);
  return !onlyNulls && !(isOutside && statisticsApplyTo(key));
}

function keyOf(value: unknown, leaf: Leaf | undefined, uri: string): Key | null {
  if (value === null || !leaf) return value as Key | null;
  const key = leaf.type.order?.given(value);
  if (key !== undefined) return key;
  throw new UsageError(
    `The filter compares "${leaf.path}" with ${excerpt(value)}, but in ${uri} that column holds ${leaf.type.name}.`,
  );
}

export function testOf({ column, operator, operand }: Term, leaf: Field | undefined, uri: string): Test {
  if (leaf && (leaf.kind !== "leaf" || !leaf.type.order))
    throw new UsageError(
      `The filter cannot compare "${column}", which in ${uri} holds ${leaf.kind === "leaf" ? leaf.type.name : `${leaf.kind}s`}. Use the RDD's filter for that.`,
    );
  if (operator === "eq" || operator === "ne" || operator === "in") {
    const keys = (operator === "in" ? (operand as unknown[]) : [operand]).map((value) =>
      canonical(keyOf(value, leaf, uri)),
    );
    const wanted = new Set(keys);
    const isWanted = (key: Key | null): boolean => wanted.has(canonical(key));
    return operator === "ne"
      ? { leaf, holds: (key) => !isWanted(key), mayHold: ({ onlyNulls }) => !(onlyNulls && operand === null) }
      : { leaf, holds: isWanted, mayHold: (summary) => keys.some((key) => mayHave(summary, key)) };
  }
  const limit = keyOf(operand, leaf, uri)!;
  const compare = RANGES[operator];
  return {
    leaf,
    holds: (key) => key !== null && compare(key, limit),
    mayHold({ min, max, onlyNulls }) {
      const best = operator.startsWith("lt") ? min : max;
      return !onlyNulls && (best === undefined || !statisticsApplyTo(limit) || compare(best, limit));
    },
  };
}

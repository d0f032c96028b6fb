import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { type ParquetOptions, RANGES, type Term, termsOf } from "../formats/parquet/options.ts";
import { parseLike } from "./folder-columns.ts";
import type { TableRow } from "./hive.ts";

/**
 * Answers the parts of `columns` and `filter` that name a folder's column, and gives the options that are left for the
 * file, or `undefined` if the filter rules out all its rows.
 */
export function parquetInFolders(
  values: TableRow,
  options: ParquetOptions,
): { columns: TableRow; options?: ParquetOptions } | undefined {
  const isInFolder = (column: string): boolean => Object.hasOwn(values, column);
  const alternatives = termsOf(options.filter);
  const open = alternatives.filter((terms) => terms.every((t) => !isInFolder(t.column) || holds(t, values[t.column])));
  if (open.length === 0) return undefined;
  const columns = Object.fromEntries(
    Object.entries(values).filter(([name]) => options.columns?.includes(name) ?? true),
  );
  if (![...(options.columns ?? []), ...alternatives.flat().map(({ column }) => column)].some(isInFolder)) {
    return { columns };
  }
  const filter = open.map((terms) => {
    const conditions = new Map<string, object>();
    for (const { column, operator, operand } of terms) {
      if (!isInFolder(column)) conditions.set(column, { ...conditions.get(column), [operator]: operand });
    }
    return Object.fromEntries(conditions);
  });
  return { columns, options: { ...options, filter, columns: options.columns?.filter((name) => !isInFolder(name)) } };
}

function holds({ column, operator, operand }: Term, value: unknown): boolean {
  const order = (other: unknown): number => compare(column, value, other);
  if (operator === "in") return (operand as unknown[]).some((other) => order(other) === 0);
  if (operator === "eq" || operator === "ne") return (order(operand) === 0) === (operator === "eq");
  return RANGES[operator](order(operand), 0);
}

/** Text takes the type of what it is compared with, so `month=10` is above 9. Gives NaN where there is no order. */
function compare(column: string, value: unknown, operand: unknown): number {
  if (value === null || operand === null) return value === operand ? 0 : NaN;
  const a = (typeof value === "string" ? parseLike(operand, value) : value) as number | undefined;
  const b = (typeof operand === "string" ? parseLike(value, operand) : operand) as number | undefined;
  const kindOf = (key: unknown): string => (key instanceof Date ? "date" : (typeof key).replace("bigint", "number"));
  if (a === undefined || b === undefined || kindOf(a) !== kindOf(b)) {
    throw new UsageError(
      `The filter compares "${column}" with ${excerpt(operand)}, but a folder has ${excerpt(value)}.`,
    );
  }
  if (a < b) return -1;
  return a > b ? 1 : a <= b ? 0 : NaN;
}

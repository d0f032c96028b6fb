import { PreciseDecimal } from "../../../codec/precise-decimal.ts";
import { check } from "../../../common/arguments.ts";
import type { BadRecordOptions } from "../format.ts";
import { childPath, decimalType, isStruct, MAX_DEPTH, type ParquetSchema, SIMPLE_TYPES } from "./schema.ts";

export interface ParquetOptions extends BadRecordOptions {
  /** The top-level columns to fetch, in the order that rows will have them. The default is all. */
  readonly columns?: readonly string[];
  /** Keeps the rows that match, and skips the row groups that cannot. A row must match one filter of an array. */
  readonly filter?: ParquetFilter | readonly ParquetFilter[];
  /** `"null"` reads as null a column that `columns` or `filter` names and a file lacks. The default is `"fail"`. */
  readonly missingColumns?: "fail" | "null";
  /** By default a 64-bit integer is a number up to 2^53 and a bigint beyond. `"bigint"` makes each a bigint. */
  readonly int64?: "auto" | "bigint";
  /**
   * By default each timestamp is a Date, and one with digits below a millisecond is a `PreciseDate`. `"milliseconds"`
   * rounds those digits down. `"string"` makes each timestamp and date an ISO string, which may be of any year.
   */
  readonly timestamps?: "exact" | "milliseconds" | "string";
  /**
   * By default a decimal with a fraction is a number, and one too long for that is a `PreciseDecimal`. `"string"` makes
   * each a string such as `"-12.50"`, for exact arithmetic.
   */
  readonly decimals?: "number" | "string";
  /**
   * For timestamps before 1900 that Spark wrote in its legacy calendar, in a time zone that is unknown or not UTC.
   * `"utc"` reads them as if it were UTC. The default is `"fail"`.
   */
  readonly legacyTimestamps?: "fail" | "utc";
  /** Reads unmarked binary columns as text, which is what Impala and old versions of Hive meant by them. */
  readonly binaryAsString?: boolean;
}

/** Conditions by column, all of which must hold. A bare value stands for `{ eq: value }`. */
export type ParquetFilter = Readonly<Record<string, FilterValue | null | Condition>>;

export type FilterValue = string | number | bigint | PreciseDecimal | boolean | Date | Uint8Array;

export interface Condition {
  readonly eq?: FilterValue | null;
  readonly ne?: FilterValue | null;
  readonly in?: readonly (FilterValue | null)[];
  readonly lt?: FilterValue;
  readonly lte?: FilterValue;
  readonly gt?: FilterValue;
  readonly gte?: FilterValue;
}

export interface ParquetWriteOptions {
  /** The columns and their types. Without it, they are inferred from all the records. */
  readonly schema?: ParquetSchema;
  /**
   * For dates with digits below a microsecond, which otherwise need a declared type. `"nanoseconds"` keeps those digits,
   * in a type that Spark cannot read. `"microseconds"` rounds them down.
   */
  readonly timestamps?: "nanoseconds" | "microseconds";
  /** The default is `"snappy"`. */
  readonly compression?: "snappy" | "gzip" | "none";
  /** The most rows in a row group. The default is 100,000. A group also ends once it takes 32 MB of memory. */
  readonly rowGroupRows?: number;
}

/** One comparison of a filter. */
export interface Term {
  readonly column: string;
  readonly operator: keyof Condition;
  readonly operand: unknown;
}

/** A value in a form that `<` orders exactly. */
export type Key = number | bigint | string | boolean;

export const RANGES = {
  lt: (key: Key, limit: Key) => key < limit,
  lte: (key: Key, limit: Key) => key <= limit,
  gt: (key: Key, limit: Key) => key > limit,
  gte: (key: Key, limit: Key) => key >= limit,
};

const READ = "parquetFile";
const SAVE = "saveAsParquetFile";

const hasFields = (value: unknown): value is Record<string, unknown> =>
  isStruct(value) && Object.keys(value).length > 0;

/** A filter as alternatives, each a list of terms that must all hold. */
export function termsOf(filter: ParquetOptions["filter"] = {}): Term[][] {
  return [filter].flat().map((conditions) => {
    check(isStruct(conditions), READ, "a filter such as { year: { gte: 2020 } }", conditions);
    return Object.entries(conditions).flatMap(([column, condition]) =>
      Object.entries(hasFields(condition) ? condition : { eq: condition }).map(
        ([operator, operand]) => ({ column, operator, operand }) as Term,
      ),
    );
  });
}

function isFilterValue(value: unknown): boolean {
  if (value instanceof Date) return !Number.isNaN(value.getTime());
  if (value instanceof Uint8Array || value instanceof PreciseDecimal) return true;
  return ["string", "number", "bigint", "boolean"].includes(typeof value);
}

function checkTerm({ column, operator, operand }: Term): void {
  const operators = ["eq", "ne", "in", "lt", "lte", "gt", "gte"];
  check(operators.includes(operator), READ, `one of ${operators.join(", ")} in the filter on "${column}"`, operator);
  if (operator === "in") check(Array.isArray(operand), READ, `an array for "in" in the filter on "${column}"`, operand);
  const takesNull = ["eq", "ne", "in"].includes(operator);
  for (const value of operator === "in" ? (operand as unknown[]) : [operand])
    check(isFilterValue(value) || (takesNull && value === null), READ, `a value to compare "${column}" with`, value);
}

function checkChoice(operator: string, name: string, value: unknown, choices: readonly unknown[]): void {
  const listed = choices.map((choice) => JSON.stringify(choice)).join(" or ");
  check(value === undefined || choices.includes(value), operator, `${name} to be ${listed}`, value);
}

export function checkReadOptions(options: ParquetOptions): void {
  const { columns = [] } = options;
  const areNames = Array.isArray(columns) && columns.every((name) => typeof name === "string");
  check(
    areNames && new Set(columns).size === columns.length,
    READ,
    "columns to be an array of distinct names",
    columns,
  );
  termsOf(options.filter).flat().forEach(checkTerm);
  checkChoice(READ, "missingColumns", options.missingColumns, ["fail", "null"]);
  checkChoice(READ, "int64", options.int64, ["auto", "bigint"]);
  checkChoice(READ, "timestamps", options.timestamps, ["exact", "milliseconds", "string"]);
  checkChoice(READ, "decimals", options.decimals, ["number", "string"]);
  checkChoice(READ, "legacyTimestamps", options.legacyTimestamps, ["fail", "utc"]);
  checkChoice(READ, "binaryAsString", options.binaryAsString, [true, false]);
}

function checkType(type: unknown, path: string, depth: number): void {
  check(depth <= MAX_DEPTH, SAVE, `a schema that nests at most ${MAX_DEPTH} deep`, type);
  if (hasFields(type)) {
    for (const [name, field] of Object.entries(type)) checkType(field, childPath(path, name), depth + 1);
  } else if (Array.isArray(type)) {
    const fits =
      type[0] === "list" ? type.length === 2 : type[0] === "map" && type.length === 3 && typeof type[1] === "string";
    check(fits, SAVE, `["list", type] or ["map", keyType, type] for the column "${path}"`, type);
    for (const part of type.slice(1)) checkType(part, path, depth + 1);
  } else {
    const isKnown = typeof type === "string" && (SIMPLE_TYPES.some((known) => known === type) || decimalType(type));
    check(
      isKnown,
      SAVE,
      `a type for the column "${path}" (${SIMPLE_TYPES.join(", ")}, or one like decimal(9,2))`,
      type,
    );
  }
}

export function checkWriteOptions({ schema, timestamps, compression, rowGroupRows = 1 }: ParquetWriteOptions): void {
  checkChoice(SAVE, "timestamps", timestamps, ["nanoseconds", "microseconds"]);
  checkChoice(SAVE, "compression", compression, ["snappy", "gzip", "none"]);
  check(
    Number.isInteger(rowGroupRows) && rowGroupRows > 0,
    SAVE,
    "rowGroupRows to be a positive integer",
    rowGroupRows,
  );
  if (schema === undefined) return;
  check(hasFields(schema), SAVE, 'a schema such as { id: "int64" }', schema);
  checkType(schema, "", 0);
}

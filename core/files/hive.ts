import { shareWithTasks } from "../closure/shared.ts";
import { unescape } from "node:querystring";
import { OutputError } from "../errors.ts";
import { excerpt } from "../excerpt.ts";
import { PreciseDecimal } from "../records/precise-decimal.ts";

export type Row = Record<string, unknown>;

const NULL_VALUE = "__HIVE_DEFAULT_PARTITION__";
// oxlint-disable-next-line no-control-regex -- the characters that Hive escapes
const ESCAPED = /[\x00-\x1f"#%'*/:=?\\\x7f{[\]^]/g;
const MAX_NAME_BYTES = 255;

const percent = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;

export const isPartitionFolder = (name: string): boolean => /^[^.=][^=]*=/.test(name);

export const isRow = (record: unknown): record is Row => Object.prototype.toString.call(record) === "[object Object]";

/** The column and value that a folder named `column=value` stands for. */
export function parsePartitionFolder(name: string): [column: string, value: string | null] {
  const value = name.slice(name.indexOf("=") + 1);
  return [unescape(name.slice(0, name.indexOf("="))), value === NULL_VALUE ? null : unescape(value)];
}

export function partitionFolder(column: string, value: string | null): string {
  const text = value === NULL_VALUE ? value.replace("_", percent) : value?.replace(ESCAPED, percent);
  return `${column.replace(ESCAPED, percent).replace(/^\./, percent)}=${text ?? NULL_VALUE}`;
}

/** A value as a folder's name holds it, or `undefined` if no name can. */
export function folderValueOf(value: unknown): string | null | undefined {
  if (value === null || value === undefined) return null;
  if (typeof value === "string") return value.isWellFormed() ? value : undefined;
  if (value instanceof PreciseDecimal) return value.digits;
  // A day is named as other tools name it.
  if (value instanceof Date) return value.toJSON()?.replace("T00:00:00.000Z", "");
  return ["number", "bigint", "boolean"].includes(typeof value) ? String(value) : undefined;
}

/** Gives a function from a record to the path of its partition, and the fields that are left for its file. */
export function partitioning(columns: readonly string[]): (record: unknown) => [path: string, rest: Row] {
  // Neighbouring records mostly share their folders, so each column keeps its last.
  const lastValues: unknown[] = columns.map(() => Symbol());
  const lastNames: string[] = [];
  return (record) => {
    if (!isRow(record)) throw new OutputError(`partitionBy needs records that are objects, not ${excerpt(record)}.`);
    columns.forEach((column, i) => {
      const value = record[column];
      if (value === lastValues[i] && value !== undefined && typeof value !== "object") return;
      lastNames[i] = folderOf(record, column);
      lastValues[i] = value;
    });
    const rest: Row = {};
    for (const field of Object.keys(record)) if (!columns.includes(field)) setField(rest, field, record[field]);
    return [lastNames.join("/"), rest];
  };
}

function folderOf(record: Row, column: string): string {
  if (!(column in record)) {
    throw new OutputError(
      `The record ${excerpt(record)} has no field "${column}" to partition by. Give it one, null if need be.`,
    );
  }
  const value = folderValueOf(record[column]);
  const name = value === undefined ? undefined : partitionFolder(column, value);
  if (name !== undefined && Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  throw new OutputError(
    `${excerpt(record[column])} cannot name a folder for the column "${column}". Partition by a string, number, ` +
      `boolean, date or null that makes a name of at most ${MAX_NAME_BYTES} bytes.`,
  );
}

export function setField(row: Row, field: string, value: unknown): void {
  if (field !== "__proto__") row[field] = value;
  else Object.defineProperty(row, field, { value, enumerable: true, writable: true, configurable: true });
}

shareWithTasks({ partitioning });

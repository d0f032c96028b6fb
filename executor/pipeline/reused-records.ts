// A generator may fill one object again and again, so whatever holds its records for later needs copies.
import type { ClassTable } from "../../codec/classes.ts";
import { copyValue } from "../../codec/codec.ts";

/** Built-in collections and their iterators have other tags, and a hand-written iterable has none. */
const LAZY_TAGS = new Set<unknown>([undefined, "Generator", "AsyncGenerator", "Iterator Helper"]);

/** Whether the user's code runs between one record and the next. */
export const isLazy = (records: object): boolean =>
  !Array.isArray(records) && LAZY_TAGS.has(Reflect.get(records, Symbol.toStringTag));

export function lastingCopy<T>(record: T, classes: ClassTable): T {
  try {
    return copyValue(record, classes);
  } catch {
    return record;
  }
}

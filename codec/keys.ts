import { ByteWriter } from "./byte-writer.ts";
import { KeyEncoder } from "./key-encoder.ts";
import { PreciseDecimal } from "./precise-decimal.ts";
import { compareRows, Row } from "./row.ts";

const encoder = new KeyEncoder();

/** Gives a function from a key to its row, which lasts until the next call. */
function encoding(): (key: unknown) => Row {
  const out = new ByteWriter();
  const row = new Row();
  return (key) => {
    out.length = 0;
    encoder.append(out, key);
    return row.moveTo(out.page, 0);
  };
}

const first = encoding();
const second = encoding();

/** The order of keys, for values that are not already rows. */
export function compareKeys(a: unknown, b: unknown): number {
  if (typeof a === typeof b && (typeof a === "number" || typeof a === "string")) {
    if (a === b) return 0;
    if (a < (b as typeof a)) return -1;
    if (a > (b as typeof a)) return 1;
  }
  return compareRows(first(a), second(b));
}

export function hashKey(key: unknown): number {
  return first(key).hash();
}

/** The number that a key equals, or else a string that is the same for equal keys only. */
export function keyIdentity(key: unknown): string | number {
  const isNumeric = typeof key === "bigint" || key instanceof PreciseDecimal;
  if (isNumeric && compareKeys(Number(key), key) === 0) return Number(key);
  const { page, keyStart, end } = first(key);
  return page.ascii(4 * keyStart, 4 * end);
}

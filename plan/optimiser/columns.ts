import type { Columns } from "../../io/formats/pushdown.ts";

/** What is needed of each scan's rows, by the scan's id. */
export type Demand = Map<string, Columns>;

export const NO_COLUMNS: Columns = new Map();

function merged(a: Columns, b: Columns): Columns {
  if (a === true || b === true) return true;
  const both = new Map(a);
  for (const [name, columns] of b) both.set(name, merged(both.get(name) ?? NO_COLUMNS, columns));
  return both;
}

export function addDemand(total: Demand, more: Iterable<readonly [scan: string, columns: Columns]>): void {
  for (const [scan, columns] of more) total.set(scan, merged(total.get(scan) ?? NO_COLUMNS, columns));
}

/** The columns that come to `last` by way of `path`. */
export const columnsAlong = (path: readonly string[], last: Columns): Columns =>
  path.reduceRight((columns, name): Columns => new Map([[name, columns]]), last);

/** What is needed of the value at `path`, or `undefined` for not even whether there is one. */
export function columnsAt(columns: Columns | undefined, path: readonly string[]): Columns | undefined {
  return path.reduce((outer, name) => (outer === true ? true : outer?.get(name)), columns);
}

const sorted = (columns: ReadonlyMap<string, Columns>): [string, Columns][] =>
  [...columns].sort(([a], [b]) => (a < b ? -1 : 1));

/** Such as "id" and "address.city". */
export const namesIn = (columns: Columns): string[] =>
  columns === true
    ? []
    : sorted(columns).flatMap(([name, inner]) =>
        inner === true || inner.size === 0 ? name : namesIn(inner).map((field) => `${name}.${field}`),
      );

/** Equal for equal columns. */
export const keyOfColumns = (columns: readonly (Columns | undefined)[]): string =>
  JSON.stringify(columns, (_, value) => (value instanceof Map ? sorted(value) : value));

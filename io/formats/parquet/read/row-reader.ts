import type { Key } from "../options.ts";
import { objectReader, type ReadValue } from "./assemble.ts";
import { Cursor } from "./cursor.ts";
import type { Leaf } from "./fields.ts";
import type { ReadPlan } from "./plan.ts";
import type { Decode } from "./value-type.ts";

/** Says whether to go on. */
type OnBadRow = (row: number, fault: string) => boolean;

/** Puts together the rows that pass the filter. Its columns have cursors of their own, which give exact keys. */
export class RowGroupReader {
  readonly cursors: Cursor[] = [];
  private readonly valueCursors: readonly Cursor[];
  private readonly readRow: ReadValue;
  private readonly nextMatches: () => boolean;
  private readonly onBadRow: OnBadRow;
  /** What is wrong with a value in the current row that could not be decoded. */
  private fault: string | undefined = undefined;

  constructor({ columns, filter }: ReadPlan, onBadRow: OnBadRow) {
    this.onBadRow = onBadRow;
    const byLeaf = new Map<Leaf, Cursor>();
    this.readRow = objectReader(columns, (leaf) => {
      if (!byLeaf.has(leaf)) byLeaf.set(leaf, this.addCursor(leaf, leaf.type.decode));
      return byLeaf.get(leaf)!;
    });
    this.valueCursors = [...this.cursors];
    this.nextMatches = this.matcher(filter);
  }

  /** Reads the rows from `start` up to `end`, whose pages the cursors have loaded. */
  read(start: number, end: number): unknown[] {
    const rows: unknown[] = [];
    for (let index = start; index < end; index++) {
      let row: unknown;
      if (this.nextMatches()) row = this.readRow();
      else for (const cursor of this.valueCursors) cursor.skipRow();
      if (this.fault) {
        if (!this.onBadRow(index, this.fault)) break;
        this.fault = undefined;
      } else if (row) rows.push(row);
    }
    return rows;
  }

  private addCursor(leaf: Leaf, decode: Decode): Cursor {
    const cursor = new Cursor(
      leaf,
      decode,
      (raw) => (this.fault = `the value of "${leaf.path}" ${leaf.type.fault?.(raw)}`),
    );
    this.cursors.push(cursor);
    return cursor;
  }

  private matcher(filter: ReadPlan["filter"]): () => boolean {
    if (filter.some((tests) => tests.length === 0)) return () => true;
    const leaves = [...new Set(filter.flat().map(({ leaf }) => leaf))];
    const cursors = leaves.map((leaf) => leaf && this.addCursor(leaf, leaf.type.order!.stored));
    const keys: unknown[] = leaves.map(() => null);
    const alternatives = filter.map((tests) => tests.map(({ leaf, holds }) => ({ slot: leaves.indexOf(leaf), holds })));
    const passes = ({ slot, holds }: (typeof alternatives)[0][0]): boolean => holds(keys[slot] as Key | null);
    const allPass = (tests: (typeof alternatives)[0]): boolean => tests.every(passes);
    return () => {
      for (let i = 0; i < cursors.length; i++) keys[i] = cursors[i]?.next() ?? null;
      return alternatives.some(allPass);
    };
  }
}

import type { Page } from "../../codec/page.ts";
import { Row } from "../../codec/row.ts";
import { forEachRow } from "../../codec/row-reader.ts";
import type { Push, Wait } from "../../common/sink.ts";
import { OFFSET_MASK, RowStore } from "../memory/row-store.ts";
import type { Workspace } from "../memory/workspace.ts";
import { ABSENT, KeyIndex } from "./key-index.ts";
import type { KeyedInput } from "./keyed-input.ts";
import { type JoinSides, MergeJoin } from "./merge-join.ts";

// The words in front of each right row, as offsets from it. Rows with one key form a list, whose first knows its last.
const NEXT = -1;
const LAST = -2;
const IS_MATCHED = -3;
const PREFIX_WORDS = 3;

/**
 * Holds the right side in memory and streams the left side past it, so matches come in the order of the left side, and
 * then the right side's unmatched rows in theirs. If the right side does not fit, `MergeJoin` gives the same order.
 */
export async function join(
  workspace: Workspace,
  left: KeyedInput,
  right: KeyedInput,
  sides: JoinSides,
  push: Push<unknown>,
): Promise<void> {
  const table = new JoinTable(workspace, sides, push);
  const allowance = workspace.allowance(0.8);
  let onDisk: MergeJoin | undefined;
  await right((page) => {
    if (!onDisk) table.prepare(page);
    return forEachRow(page, (row, index) => {
      if (onDisk) return onDisk.addRight(row);
      table.add(row, index);
      if (allowance.covers(table.bytes)) return;
      allowance.covers(0);
      onDisk = new MergeJoin(workspace, sides);
      table.moveTo(onDisk);
    });
  });
  if (onDisk) return onDisk.run(left, push);
  await left((page) => table.probe(page));
  if (sides.keepRight) await table.pushUnmatched();
  table.clear();
  allowance.covers(0);
}

class JoinTable {
  private readonly workspace: Workspace;
  private readonly sides: JoinSides;
  private readonly push: Push<unknown>;
  private readonly rows: RowStore;
  private readonly match = new Row();
  private readonly index: KeyIndex;

  constructor(workspace: Workspace, sides: JoinSides, push: Push<unknown>) {
    this.workspace = workspace;
    this.sides = sides;
    this.push = push;
    this.rows = new RowStore(workspace, PREFIX_WORDS);
    this.index = new KeyIndex(this.rows, workspace.pool.tables);
  }

  get bytes(): number {
    return this.rows.bytes + this.index.bytesToAdd;
  }

  prepare(page: Page): void {
    this.index.prepare(page, page.words.length);
  }

  add(row: Row, indexInPage: number): void {
    const address = this.rows.add(row, row.end);
    this.set(address, NEXT, ABSENT);
    this.set(address, IS_MATCHED, 0);
    const first = this.index.find(row, indexInPage);
    if (first === ABSENT) this.index.add(row, address, address);
    else this.set(this.get(first, LAST), NEXT, address);
    this.set(first === ABSENT ? address : first, LAST, address);
  }

  probe(page: Page): Wait {
    const firsts = this.index.findAll(page, page.words.length);
    this.rows.fetch(firsts, 0, this.index.batchSize);
    return forEachRow(page, (left, i) => this.pushMatches(left, firsts[i]));
  }

  async pushUnmatched(): Promise<void> {
    const { codec } = this.workspace;
    for (const address of this.rows.addresses()) {
      if (this.get(address, IS_MATCHED)) continue;
      const row = this.rows.moveTo(this.match, address);
      const wait = this.push([codec.key(row), [null, codec.value(row)]]);
      if (wait) await wait;
    }
  }

  moveTo(onDisk: MergeJoin): void {
    this.index.clear();
    for (const address of this.rows.addresses()) onDisk.addRight(this.rows.moveTo(this.match, address));
    this.rows.clear();
  }

  clear(): void {
    this.index.clear();
    this.rows.clear();
  }

  private pushMatches(left: Row, first: number): Wait {
    const { codec } = this.workspace;
    if (first === ABSENT)
      return this.sides.keepLeft ? this.push([codec.key(left), [codec.value(left), null]]) : undefined;
    for (let address = first; address !== ABSENT; address = this.get(address, NEXT)) {
      const wait = this.pushMatch(left, address);
      if (wait) return this.pushLaterMatches(wait, left, address);
    }
    return undefined;
  }

  /** Each record gets copies of its own, so a step that changes one cannot change the next. */
  private pushMatch(left: Row, address: number): Wait {
    const { codec } = this.workspace;
    if (this.sides.keepRight) this.set(address, IS_MATCHED, 1);
    return this.push([codec.key(left), [codec.value(left), codec.value(this.rows.moveTo(this.match, address))]]);
  }

  private async pushLaterMatches(first: Wait, left: Row, last: number): Promise<void> {
    await first;
    for (let address = this.get(last, NEXT); address !== ABSENT; address = this.get(address, NEXT))
      await this.pushMatch(left, address);
  }

  private get(address: number, field: number): number {
    return this.rows.pageAt(address).words[(address & OFFSET_MASK) + field];
  }

  private set(address: number, field: number, value: number): void {
    this.rows.pageAt(address).words[(address & OFFSET_MASK) + field] = value;
  }
}

import TinyQueue from "tinyqueue";
import { ByteWriter } from "../../codec/byte-writer.ts";
import { Page } from "../../codec/page.ts";
import { compareRows, Row } from "../../codec/row.ts";
import { appendRow } from "../../codec/row-codec.ts";
import { countRows, forEachRow, RowReader, type Rows } from "../../codec/row-reader.ts";
import { PAGE_BYTES } from "../memory/page-pool.ts";
import { RowStore } from "../memory/row-store.ts";
import type { Allowance, Workspace } from "../memory/workspace.ts";
import { FRAME_BYTES, FrameWriter } from "../shuffle/frame-writer.ts";
import { RowOrder, SORT_BYTES_PER_ROW } from "./row-order.ts";

/** More runs than this are merged into one, which bounds the open files and their buffers. */
const MAX_RUNS = 64;

interface Run {
  readonly frames: FrameWriter;
  /** How many merges its rows have been through. */
  readonly level: number;
}

/** A stable sort of rows by key, of any size: when memory is full, what it holds goes to disk as a sorted run. */
export class Sorter {
  private readonly workspace: Workspace;
  private readonly ascending: boolean;
  private readonly rows: RowStore;
  private readonly allowance: Allowance;
  private readonly runs: Run[] = [];
  private readonly scratch = new ByteWriter();
  private readonly cursor = new Row();

  constructor(workspace: Workspace, ascending = true) {
    this.workspace = workspace;
    this.ascending = ascending;
    this.rows = new RowStore(workspace);
    this.allowance = workspace.allowance(0.8);
  }

  add(row: Row): undefined {
    const { rows } = this;
    rows.add(row, row.end);
    if (!this.allowance.covers(rows.bytes + SORT_BYTES_PER_ROW * rows.count)) this.spill();
  }

  addAll(page: Page): undefined {
    const { rows } = this;
    const count = countRows(page);
    const bytes = rows.bytes + page.bytes.length + SORT_BYTES_PER_ROW * (rows.count + count);
    if (page.bytes.length <= PAGE_BYTES / 4 && this.allowance.covers(bytes)) rows.addAll(page, count);
    else void forEachRow(page, (row) => this.add(row));
  }

  addPair(key: Row, value: unknown): undefined {
    this.scratch.length = 0;
    this.workspace.codec.append(this.scratch, key, value);
    this.add(this.cursor.moveTo(this.scratch.page, 0));
  }

  /** All the rows, in order. Memory and files are released as they are used up. */
  sorted(): Rows {
    if (this.runs.length === 0) return new RowReader(this.sortedPages());
    // Rows are read while later operators fill, and those can make better use of the memory.
    this.spill();
    return this.merge(this.runs.splice(0));
  }

  private spill(): void {
    this.addRun(new RowReader(this.sortedPages()), 0);
    while (this.runs.length >= MAX_RUNS && this.runs.at(-MAX_RUNS)!.level === this.runs.at(-1)!.level) {
      const runs = this.runs.splice(-MAX_RUNS);
      this.addRun(this.merge(runs), runs[0].level + 1);
    }
  }

  private addRun(rows: Rows, level: number): void {
    const frames = new FrameWriter(this.workspace, { memoryShare: 0 });
    for (let row = rows.next(); row; row = rows.next()) frames.copy(0, row);
    frames.flush();
    this.runs.push({ frames, level });
  }

  /** Rows decode faster from small pages of their own. */
  private *sortedPages(): Generator<Page> {
    const order = new RowOrder(this.rows, this.ascending);
    const out = new ByteWriter();
    for (let next = 0; next < order.addresses.length;) {
      next = this.gather(order, next, out);
      yield Page.over(out.written());
    }
    this.rows.clear();
    this.allowance.covers(0);
  }

  private gather(order: RowOrder, start: number, out: ByteWriter): number {
    out.length = 0;
    let next = start;
    for (let settled = start; next < order.addresses.length && out.length < FRAME_BYTES; next++) {
      if (next === settled) settled = order.settleFrom(next);
      appendRow(out, this.rows.moveTo(this.cursor, order.addresses[next]));
    }
    return next;
  }

  private merge(runs: readonly Run[]): Rows {
    const direction = this.ascending ? 1 : -1;
    const readers = runs.map(({ frames }, order) => {
      const rows = new RowReader(frames.pages());
      return { frames, order, rows, row: rows.next() };
    });
    type Reader = (typeof readers)[number];
    const before = (a: Reader, b: Reader): number => direction * compareRows(a.row!, b.row!) || a.order - b.order;
    const queue = new TinyQueue(
      readers.filter(({ row }) => row),
      before,
    );
    let current: Reader | undefined;
    return {
      next() {
        if (current && (current.row = current.rows.next())) queue.push(current);
        else current?.frames.release();
        current = queue.pop();
        return current?.row;
      },
    };
  }
}

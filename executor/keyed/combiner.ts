import { ByteWriter } from "../../codec/byte-writer.ts";
import { Row } from "../../codec/row.ts";
import { forEachRow, RowReader } from "../../codec/row-reader.ts";
import type { Wait } from "../../common/sink.ts";
import type { Gauge } from "../memory/heap-gauge.ts";
import { RowStore } from "../memory/row-store.ts";
import type { Allowance, Workspace } from "../memory/workspace.ts";
import { ABSENT, KeyIndex } from "./key-index.ts";
import { groupTooLarge, KeyRuns } from "./key-runs.ts";
import { Sorter } from "./sorter.ts";

/** How one key's values become one result. */
export interface Folding {
  create(value: unknown): unknown;
  merge(combined: unknown, value: unknown): unknown;
}

export type EmitCombined = (key: Row, combined: unknown) => Wait;

/**
 * Folds values by key. Whether or not memory runs out, keys come out in the order they were first seen, and each key's
 * values are folded strictly in order, so that not even the rounding of a sum depends on a spill. That rules out
 * merging partial results. Instead, a full table takes no more keys, and their values wait, numbered, in a sorter.
 * If the results in the table still grow too large, they go to the sorter too, ahead of their keys' later values.
 */
export class Combiner {
  readonly index: KeyIndex;
  private readonly workspace: Workspace;
  private readonly folding: Folding;
  /** The result so far for each key in the table, which the caller's own loop updates. */
  private readonly results: unknown[];
  private readonly keys: RowStore;
  private readonly allowance: Allowance;
  private gauge: Gauge;
  private waiting: Sorter | undefined = undefined;
  private keysAdmitted = 0;
  private nextNumber = 0;

  constructor(workspace: Workspace, folding: Folding, results: unknown[]) {
    this.workspace = workspace;
    this.folding = folding;
    this.results = results;
    this.keys = new RowStore(workspace);
    this.index = new KeyIndex(this.keys, workspace.pool.tables);
    this.allowance = workspace.allowance(0.8);
    this.gauge = workspace.softGauge();
  }

  /** To be called before each value. Says whether memory has run short, so that places found earlier may be stale. */
  checkMemory(): boolean {
    if (this.gauge.isFull()) this.relieve();
    return this.waiting !== undefined;
  }

  /** The key's place in `results`, which is their length for a new key, or `ABSENT` if its value must be postponed. */
  placeOf(key: Row, indexInBatch?: number): number {
    const place = this.index.find(key, indexInBatch);
    return place === ABSENT ? this.admit(key) : place;
  }

  postpone(key: Row, value: unknown): void {
    this.waiting!.addPair(key, [this.nextNumber++, value]);
  }

  async drain(emit: EmitCombined): Promise<void> {
    let place = 0;
    for (const page of this.keys.filledPages()) await forEachRow(page, (key) => emit(key, this.results[place++]));
    this.empty();
    if (!this.waiting) return;
    const { codec } = this.workspace;
    const rows = this.foldWaiting(this.waiting).sorted();
    for (let row = rows.next(); row; row = rows.next()) {
      const [key, combined] = codec.value(row) as [unknown, unknown];
      const wait = emit(codec.encodeKey(key), combined);
      if (wait) await wait;
    }
  }

  private admit(key: Row): number {
    if (this.waiting) return ABSENT;
    if (!this.allowance.covers(this.keys.bytes + this.index.bytesToAdd)) {
      this.relieve();
      return ABSENT;
    }
    this.index.add(key, this.keys.add(key, key.valueStart), this.index.size);
    return this.index.size - 1;
  }

  private relieve(): void {
    if (!this.waiting) {
      this.waiting = new Sorter(this.workspace);
      this.nextNumber = this.keysAdmitted = this.index.size;
      this.gauge = this.workspace.hardGauge();
      return;
    }
    const keys = new RowReader(this.keys.filledPages());
    const { codec, maxSpilledResult } = this.workspace;
    const row = new Row();
    let key = keys.next();
    const out = new ByteWriter((needed) => {
      if (needed > maxSpilledResult) throw groupTooLarge(codec.key(key!));
    });
    for (let place = 0; key; key = keys.next(), place++) {
      out.length = 0;
      codec.append(out, key, [place, this.results[place]]);
      this.waiting.add(row.moveTo(out.page, 0));
      // Reading an array can make V8 box its numbers, so each result is let go before the next is read.
      this.results[place] = undefined;
    }
    this.empty();
    this.gauge = { isFull: () => false };
  }

  private empty(): void {
    this.results.length = 0;
    this.keys.clear();
    this.index.clear();
    this.allowance.covers(0);
  }

  /** Gives each waiting key and its result, under the number of its first value. */
  private foldWaiting(waiting: Sorter): Sorter {
    const { codec } = this.workspace;
    const gauge = this.workspace.hardGauge();
    const runs = new KeyRuns([waiting.sorted()]);
    const byNumber = new Sorter(this.workspace);
    for (let key = runs.nextKey(); key; key = runs.nextKey()) {
      const [number, first] = codec.value(runs.nextRow(0)!) as [number, unknown];
      let combined = number < this.keysAdmitted ? first : this.folding.create(first);
      for (let row = runs.nextRow(0); row; row = runs.nextRow(0)) {
        if (gauge.isFull()) throw groupTooLarge(codec.key(key));
        combined = this.folding.merge(combined, (codec.value(row) as unknown[])[1]);
      }
      byNumber.addPair(codec.encodeKey(number), [codec.key(key), combined]);
    }
    return byNumber;
  }
}

import type { Row } from "../../codec/row.ts";
import type { RowCodec } from "../../codec/row-codec.ts";
import { forEachRow } from "../../codec/row-reader.ts";
import type { Push } from "../../common/sink.ts";
import { Spool } from "../memory/spool.ts";
import type { Workspace } from "../memory/workspace.ts";
import { KeyRuns } from "./key-runs.ts";
import type { KeyedInput } from "./keyed-input.ts";
import { Sorter } from "./sorter.ts";

export interface JoinSides {
  readonly keepLeft: boolean;
  readonly keepRight: boolean;
}

type Numbered = [number: number, value: unknown];

const LEFT = 0;
const RIGHT = 1;

/** A join of any size, even of one key: it numbers the rows, matches them in key order, and sorts back by number. */
export class MergeJoin {
  private readonly workspace: Workspace;
  private readonly codec: RowCodec;
  private readonly sides: JoinSides;
  private readonly rights: Sorter;
  private rightCount = 0;

  constructor(workspace: Workspace, sides: JoinSides) {
    this.workspace = workspace;
    this.codec = workspace.codec;
    this.sides = sides;
    this.rights = new Sorter(workspace);
  }

  addRight(row: Row): undefined {
    this.rights.addPair(row, [this.rightCount++, this.codec.value(row)]);
  }

  async run(left: KeyedInput, push: Push<unknown>): Promise<void> {
    const rights = this.rights.sorted();
    const lefts = new Sorter(this.workspace);
    let leftCount = 0;
    await left((page) => forEachRow(page, (row) => lefts.addPair(row, [leftCount++, this.codec.value(row)])));
    const joined = this.match(new KeyRuns([lefts.sorted(), rights]), leftCount).sorted();
    for (let row = joined.next(); row; row = joined.next()) {
      const [key, leftValue, rightValue] = this.codec.value(row) as unknown[];
      const wait = push([key, [leftValue, rightValue]]);
      if (wait) await wait;
    }
  }

  private match(runs: KeyRuns, leftCount: number): Sorter {
    const { codec, sides } = this;
    const joined = new Sorter(this.workspace);
    const group = new Spool<unknown>(this.workspace);
    while (runs.nextKey()) {
      let left = runs.nextRow(LEFT);
      let groupSize = 0;
      for (let right = runs.nextRow(RIGHT); right; right = runs.nextRow(RIGHT), groupSize++) {
        const [number, value] = codec.value(right) as Numbered;
        if (left) group.add(value);
        else if (sides.keepRight) joined.addPair(codec.encodeKey(leftCount + number), [codec.key(right), null, value]);
      }
      if (groupSize === 0 && sides.keepLeft) group.add(null);
      for (; left; left = runs.nextRow(LEFT)) {
        const [number, value] = codec.value(left) as Numbered;
        const key = codec.key(left);
        for (const match of group.read()) joined.addPair(codec.encodeKey(number), [key, value, match]);
      }
      group.clear();
    }
    return joined;
  }
}

import { ByteWriter } from "../../codec/byte-writer.ts";
import { compareRows, Row } from "../../codec/row.ts";
import type { Rows } from "../../codec/row-reader.ts";
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";

/** Walks several sorted inputs together, one key at a time. */
export class KeyRuns {
  private readonly inputs: readonly Rows[];
  private readonly heads: (Row | undefined)[];
  /** Whether each input's head has been handed out, and so must be passed before the next look. */
  private readonly isTaken: boolean[];
  private readonly key = new Row();
  private readonly keyBytes = new ByteWriter();

  constructor(inputs: readonly Rows[]) {
    this.inputs = inputs;
    this.heads = inputs.map(() => undefined);
    this.isTaken = inputs.map(() => true);
  }

  /** Moves to the smallest key that is left. Take all its rows before the next call. */
  nextKey(): Row | undefined {
    let least: Row | undefined;
    for (let input = 0; input < this.inputs.length; input++) {
      const head = this.head(input);
      if (head && (!least || compareRows(head, least) < 0)) least = head;
    }
    if (!least) return undefined;
    this.keyBytes.reserve(4 * (least.valueStart - least.start));
    least.copyTo(this.keyBytes.page.words, 0, least.valueStart);
    return this.key.moveTo(this.keyBytes.page, 0);
  }

  /** One input's next row with the current key. */
  nextRow(input: number): Row | undefined {
    const head = this.head(input);
    if (!head || compareRows(head, this.key) !== 0) return undefined;
    this.isTaken[input] = true;
    return head;
  }

  private head(input: number): Row | undefined {
    if (this.isTaken[input]) this.heads[input] = this.inputs[input].next();
    this.isTaken[input] = false;
    return this.heads[input];
  }
}

export function groupTooLarge(key: unknown): UsageError {
  return new UsageError(
    `The values of the key ${excerpt(key)} do not fit in a task's memory. ` +
      "Reduce them to something small with reduceByKey or aggregateByKey, split the key, or raise the task memory.",
  );
}

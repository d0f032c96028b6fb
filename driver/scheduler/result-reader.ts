import type { ClassTable } from "../../codec/classes.ts";
import { FrameSplitter, openFrame } from "../../codec/frames.ts";
import { RowCodec } from "../../codec/row-codec.ts";
import { RowReader } from "../../codec/row-reader.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import { asLoss } from "../../plan/task/lost-input.ts";
import type { InlineOutput, StoredOutput } from "../../plan/task/outcome.ts";

export const bytesOf = (output: StoredOutput | InlineOutput): number =>
  "bytes" in output ? output.bytes.length : output.offsets[1];

/** Turns a result task's output back into records. */
export class ResultReader {
  private readonly store: ObjectStore;
  private readonly codec: RowCodec;

  constructor(store: ObjectStore, classes: ClassTable) {
    this.store = store;
    this.codec = new RowCodec(classes);
  }

  async read<T>(output: StoredOutput | InlineOutput): Promise<T[]> {
    const frames = "bytes" in output ? framesIn(output.bytes) : await this.fetch(output.uri, bytesOf(output));
    const rows = new RowReader(frames.map(openFrame));
    const records: T[] = [];
    for (let row = rows.next(); row; row = rows.next()) records.push(this.codec.value(row) as T);
    return records;
  }

  private async fetch(uri: string, end: number): Promise<Buffer[]> {
    try {
      return framesIn(await this.store.get(uri, { start: 0, end }));
    } catch (error) {
      throw asLoss(uri, error);
    }
  }
}

function framesIn(bytes: Uint8Array): Buffer[] {
  const splitter = new FrameSplitter();
  const frames = splitter.push(bytes);
  splitter.end();
  return frames;
}

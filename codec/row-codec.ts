import { ByteWriter } from "./byte-writer.ts";
import type { ClassTable } from "./classes.ts";
import { KeyDecoder } from "./key-decoder.ts";
import { KeyEncoder } from "./key-encoder.ts";
import { HEADER_WORDS, Row } from "./row.ts";
import { ValueReader } from "./value-reader.ts";
import { ValueWriter } from "./value-writer.ts";

/** The key of rows that need none, as in a cache or a result. */
export const NO_KEY: Row = Object.assign(new Row(), { valueStart: HEADER_WORDS, end: HEADER_WORDS });

/** Turns keys and values into rows and back. */
export class RowCodec {
  private readonly keyEncoder: KeyEncoder;
  private readonly keyDecoder = new KeyDecoder();
  private readonly writer: ValueWriter;
  private readonly reader: ValueReader;
  private readonly scratch = new ByteWriter();
  private readonly scratchRow = new Row();

  constructor(classes: ClassTable) {
    this.keyEncoder = new KeyEncoder(classes);
    this.writer = new ValueWriter(classes);
    this.reader = new ValueReader(classes);
  }

  /** A row with this key and no value, which lasts until the next call. */
  encodeKey(key: unknown): Row {
    this.scratch.length = 0;
    this.appendKey(this.scratch, key);
    return this.scratchRow.moveTo(this.scratch.page, 0);
  }

  /** Appends a row with this key and no value. */
  appendKey(out: ByteWriter, key: unknown): void {
    const start = out.length >>> 2;
    this.keyEncoder.append(out, key);
    if (!this.keyEncoder.isExact) this.addExactKey(out, start, key);
  }

  appendPair(out: ByteWriter, key: unknown, value: unknown): void {
    const start = out.length >>> 2;
    this.appendKey(out, key);
    this.finishRow(out, start, value);
  }

  /** Appends a row with the key of `keyRow` and this value. */
  append(out: ByteWriter, keyRow: Row, value: unknown): void {
    const start = out.claim(4 * (keyRow.valueStart - keyRow.start)) >>> 2;
    keyRow.copyTo(out.page.words, start, keyRow.valueStart);
    this.finishRow(out, start, value);
  }

  key(row: Row): unknown {
    if (row.hasExactKey) return this.reader.read(row.page, 4 * (row.keyStart + row.keyLength + 1));
    return this.keyDecoder.decode(row.page, row.keyStart, row.keyLength);
  }

  value(row: Row): unknown {
    return this.reader.read(row.page, 4 * row.valueStart);
  }

  private addExactKey(out: ByteWriter, rowStart: number, key: unknown): void {
    const start = out.claim(4) >>> 2;
    this.finishRow(out, rowStart, key);
    out.page.words[rowStart] |= 1;
    out.page.words[start] = (out.length >>> 2) - start;
  }

  private finishRow(out: ByteWriter, start: number, value: unknown): void {
    this.writer.write(out, value);
    out.padToWord();
    out.page.words[start + 1] = (out.length >>> 2) - start;
  }
}

export function appendRow(out: ByteWriter, row: Row): void {
  const at = out.claim(4 * (row.end - row.start));
  row.copyTo(out.page.words, at >>> 2, row.end);
}

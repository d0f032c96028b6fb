import { transcode } from "node:buffer";
import { OutputError } from "../../../common/errors.ts";
import { excerpt } from "../../../common/excerpt.ts";
import type { Sink } from "../../../common/sink.ts";
import { KB } from "../../../common/units.ts";
import type { Write } from "../compression/compressor.ts";

/** Small enough that its pieces die young, and are still in the processor's cache when they are joined. */
const BATCH_LENGTH = 32 * KB;

/** Writes `head`, then a line of UTF-8 for each record. */
export function lineSink(write: Write, format: (record: unknown) => string, head = ""): Sink<unknown> {
  let batch = head;
  let isFirst = true;
  const flush = (): Promise<void> => {
    if (!batch.isWellFormed()) {
      const line = batch.split("\n").find((text) => !text.isWellFormed());
      throw new OutputError(`${excerpt(line)} holds half of a surrogate pair, which UTF-8 cannot store.`);
    }
    // Readers take one byte order mark off, so text that starts with that character needs another.
    const text = isFirst && batch.startsWith("\ufeff") ? `\ufeff${batch}` : batch;
    // Up to four times as fast as V8's own UTF-8.
    const bytes = transcode(Buffer.from(text, "utf16le"), "utf16le", "utf8");
    batch = "";
    isFirst = false;
    return write(bytes);
  };
  return {
    push(record) {
      batch += format(record) + "\n";
      return batch.length >= BATCH_LENGTH ? flush() : undefined;
    },
    end: async () => (batch ? flush() : undefined),
  };
}

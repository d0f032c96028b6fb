// A generator may fill one object again and again, so whatever holds its records for later needs copies.
import type { ClassTable } from "../../codec/classes.ts";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import { UsageError } from "../../common/errors.ts";
import { pushAll, type Sink, type Wait } from "../../common/sink.ts";
import { KB } from "../../common/units.ts";

const SAMPLE_RECORDS = 16;
const SAMPLE_BYTES = 256 * KB;
/** Built-in collections and their iterators have other tags, and a hand-written iterable has none. */
const LAZY_TAGS = new Set<unknown>([undefined, "Generator", "AsyncGenerator", "Iterator Helper"]);

/** Whether the user's code runs between one record and the next. */
export const isLazy = (records: object): boolean =>
  !Array.isArray(records) && LAZY_TAGS.has(Reflect.get(records, Symbol.toStringTag));

/**
 * Passes records on in a state that lasts. Copying them all would be slow and would lose their identity, so it holds
 * back the first few, and copies only if those change. Ever rarer samples then check that this was right.
 */
export function keeping<T>(
  { push, end }: Sink<T>,
  task: { readonly mayReuseRecords: boolean },
  classes: ClassTable,
): Sink<T> {
  let sample: { readonly record: T; readonly bytes: Uint8Array | undefined }[] = [];
  let sampleBytes = 0;
  let seen = 0;
  let nextSample = 0;
  let isCopying = false;

  /** What cannot be stored cannot be copied either, and goes on as it is. */
  function bytesOf(record: T): Uint8Array | undefined {
    try {
      return typeof record === "object" ? encodeValue(record, classes) : undefined;
    } catch {
      return undefined;
    }
  }

  const copyOf = (record: T, bytes: Uint8Array | undefined): T => (bytes ? (decodeValue(bytes, classes) as T) : record);

  function release(): Wait {
    const held = sample;
    isCopying ||= held.some(
      ({ record, bytes }) => bytes && Buffer.compare(bytes, bytesOf(record) ?? Buffer.of()) !== 0,
    );
    if (isCopying && held.length > 0 && nextSample > 0)
      throw new UsageError("A generator changed a record after yielding it. Yield a new object each time.");
    [sample, sampleBytes, nextSample] = [[], 0, 2 * seen];
    const records = held.map(({ record, bytes }) => (isCopying ? copyOf(record, bytes) : record));
    return pushAll(records, push);
  }

  function examine(record: T): Wait {
    const bytes = bytesOf(record);
    if (isCopying) return push(copyOf(record, bytes));
    sampleBytes += bytes?.length ?? 0;
    const count = sample.push({ record, bytes });
    return count === SAMPLE_RECORDS || (count > 1 && sampleBytes > SAMPLE_BYTES) ? release() : undefined;
  }

  return {
    push: (record) => (task.mayReuseRecords && (seen++ >= nextSample || isCopying) ? examine(record) : push(record)),
    async end() {
      await release();
      await end?.();
    },
  };
}

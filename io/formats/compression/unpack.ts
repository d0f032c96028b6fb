import { InputError, messageOf } from "../../../common/errors.ts";
import { type Decompressor, DECOMPRESSORS, FOREIGN_FORMATS } from "./codecs.ts";

/** Reaches past the mark of a tar archive, which follows its first name. */
export const MAGIC_LENGTH = 265;
/** Firehose compresses again what CloudWatch Logs has already compressed. */
const MAX_LAYERS = 2;

export interface Peeked {
  /** The first bytes, as Latin-1. */
  readonly magic: string;
  /** All bytes, the first included. */
  readonly chunks: AsyncIterable<Uint8Array>;
}

/** Undoes a file's compression, which shows in its first bytes, or else in its name. */
export async function unpack(uri: string, stored: AsyncIterable<Uint8Array>): Promise<Peeked> {
  let peeked = await peek(stored);
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    const decompressor = decompressorOf(peeked.magic, layer === 0 ? uri : "");
    if (decompressor) peeked = await peek(decompress(uri, decompressor, peeked.chunks));
  }
  return peeked;
}

export function decompressorOf(head: string, uri: string): Decompressor | undefined {
  return (
    DECOMPRESSORS.find(({ magic }) => magic?.test(head)) ?? DECOMPRESSORS.find(({ fileName }) => fileName?.test(uri))
  );
}

export function refuseForeignFormat(uri: string, magic: string): void {
  for (const [name, pattern] of Object.entries(FOREIGN_FORMATS)) {
    if (pattern.test(magic)) throw new InputError(`${uri} cannot be read as text: it is ${name}.`);
  }
}

async function* decompress(
  uri: string,
  decompressor: Decompressor,
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  // A failure of the store must keep its class, which decides whether the task is tried again.
  let storeError: unknown;
  async function* watched(): AsyncGenerator<Uint8Array> {
    try {
      yield* chunks;
    } catch (error) {
      throw (storeError = error);
    }
  }
  const stored = watched();
  try {
    yield* decompressor.decompress(stored);
  } catch (error) {
    if (error === storeError) throw error;
    throw new InputError(`${uri} is a ${decompressor.name} file that is damaged or cut off: ${messageOf(error)}`);
  } finally {
    // Not awaited, since a decompressor may have left a read pending.
    stored.return(undefined).catch(() => {});
  }
}

async function peek(source: AsyncIterable<Uint8Array>): Promise<Peeked> {
  const iterator = source[Symbol.asyncIterator]();
  const head: Uint8Array[] = [];
  let length = 0;
  while (length < MAGIC_LENGTH) {
    const { done, value } = await iterator.next();
    if (done) break;
    head.push(value);
    length += value.length;
  }
  return {
    magic: Buffer.concat(head, Math.min(length, MAGIC_LENGTH)).toString("latin1"),
    chunks: prepend(head, iterator),
  };
}

/** Puts back what was taken from an iterator. Closing the result closes the iterator, even before the first step. */
export function prepend<T>(head: T[], rest: AsyncIterator<T>): AsyncIterableIterator<T> {
  return {
    next: async () => (head.length > 0 ? { value: head.shift()! } : rest.next()),
    return: async () => (await rest.return?.()) ?? { done: true, value: undefined },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { KB, MB } from "../../common/units.ts";
import type { ObjectInfo, ObjectStore, ReadOptions } from "../stores/object-store.ts";
import { isS3 } from "../stores/uri.ts";

const MAX_FILES_AHEAD = 16;
const MAX_BYTES_AHEAD = 16 * MB;
/** A larger file takes long enough to read that the wait for its first byte hardly counts. */
const MAX_FILE_SIZE = 8 * MB;
const CHUNK_SIZE = 256 * KB;

/**
 * Gives each item with a store to read its file from. Small files in S3 are fetched ahead and then served from
 * memory, or a partition of a thousand would spend its time waiting for first bytes.
 */
export function* withPrefetch<Item extends { readonly file: ObjectInfo; readonly piece?: unknown }>(
  store: ObjectStore,
  items: readonly Item[],
): Generator<[Item, ObjectStore]> {
  const isSmall = ({ file, piece }: Item): boolean => !piece && isS3(file.uri) && file.size <= MAX_FILE_SIZE;
  const ahead: ObjectStore[] = [];
  let bytesAhead = 0;
  for (const [index, item] of items.entries()) {
    for (const next of items.slice(index + ahead.length, index + MAX_FILES_AHEAD)) {
      if (ahead.length > 0 && bytesAhead >= MAX_BYTES_AHEAD) break;
      ahead.push(isSmall(next) ? holding(store, next.file) : store);
      if (isSmall(next)) bytesAhead += next.file.size;
    }
    if (isSmall(item)) bytesAhead -= item.file.size;
    yield [item, ahead.shift()!];
  }
}

function holding(store: ObjectStore, { uri, version }: ObjectInfo): ObjectStore {
  const whole = store.get(uri, { version });
  // A failure is reported when this file's turn comes.
  whole.catch(() => {});
  const get = async ({ start, end }: ReadOptions = {}): Promise<Uint8Array> => (await whole).subarray(start, end);
  async function* read(options?: ReadOptions): AsyncGenerator<Uint8Array> {
    const bytes = await get(options);
    for (let at = 0; at < bytes.length; at += CHUNK_SIZE) {
      yield bytes.subarray(at, at + CHUNK_SIZE);
      // Lets the files behind this one download.
      await nextTurn();
    }
  }
  return {
    ...store,
    get: (wanted, options) => (wanted === uri ? get(options) : store.get(wanted, options)),
    read: (wanted, options) => (wanted === uri ? read(options) : store.read(wanted, options)),
  };
}

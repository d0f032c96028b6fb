import { KB, MB } from "../../../common/units.ts";
import { ByteReader } from "./byte-reader.ts";
import { unpackHadoopBlocks } from "./hadoop-blocks.ts";
import { decodeStreams } from "./stream-decoder.ts";

/** No block unpacks to more than this many times its length. */
const MAX_RATIO = 255;
const LEGACY_MAGIC = 0x184c2102;
const LEGACY_BLOCK_LENGTH = 8 * MB;

/** Reads what `lz4` writes. */
export async function* unpackLz4Frames(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { createDecompressStream } = await import("compress-utils/lz4/decompress");
  // One decoder takes all frames, and so also a last one that holds no data.
  yield* decodeStreams(chunks, () => createDecompressStream(), 64 * KB);
}

/** Reads what `lz4 -l` writes: the magic number, and then blocks, each after its length. */
export async function* unpackLegacyLz4(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = new ByteReader(chunks);
  while (await reader.hasMore()) {
    const length = await reader.uint32LE();
    if (length !== LEGACY_MAGIC) yield await decodeBlock(await reader.bytes(length), LEGACY_BLOCK_LENGTH);
  }
}

export function unpackHadoopLz4(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  return unpackHadoopBlocks(chunks, decodeBlock);
}

async function decodeBlock(block: Uint8Array, maxLength: number): Promise<Uint8Array> {
  const { decompress } = await import("compress-utils/lz4_raw/decompress");
  return decompress(block, { expectedSize: Math.min(maxLength, MAX_RATIO * block.length) });
}

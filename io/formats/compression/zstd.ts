import type { Transform } from "node:stream";
import zlib from "node:zlib";
import { KB } from "../../../common/units.ts";
import { type Compressor, streamCompressor, type Write } from "./compressor.ts";
import { decodeStreams } from "./stream-decoder.ts";

/** A block of as few as 4 bytes can unpack to 128 KB. */
const SLICE_LENGTH = KB;
/** `ZSTD_c_checksumFlag`, which the types of Node 20 lack. */
const CHECKSUM_FLAG = 201;

/** Node has zstd from 22.15 on. Before that, each chunk becomes a frame of its own through WebAssembly. */
export function zstdCompressor(write: Write): Compressor {
  const { createZstdCompress } = zlib as { createZstdCompress?(options: object): Transform };
  if (createZstdCompress) {
    return streamCompressor(createZstdCompress({ chunkSize: 256 * KB, params: { [CHECKSUM_FLAG]: 1 } }), write);
  }
  let isEmpty = true;
  const writeFrame: Write = async (chunk) => {
    isEmpty = false;
    const { compress } = await import("compress-utils/zstd/compress");
    await write(await compress(chunk, { level: 2 }));
  };
  return { write: writeFrame, end: async () => (isEmpty ? writeFrame(new Uint8Array()) : undefined) };
}

/**
 * Decompresses with libzstd as WebAssembly on every version of Node. The decoder of Node 24 is of no use: without an
 * error, it drops frames after the first and accepts a file that is cut off.
 */
export async function* unzstd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { createDecompressStream } = await import("compress-utils/zstd/decompress");
  yield* decodeStreams(chunks, () => createDecompressStream(), SLICE_LENGTH);
}

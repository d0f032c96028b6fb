import { KB } from "../../../common/units.ts";
import { decodeStreams } from "./stream-decoder.ts";

/** Reads zlib's own format, which Hadoop calls deflate. Node's decoder would stop at the first of joined streams. */
export async function* inflate(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { createDecompressStream } = await import("compress-utils/zlib/decompress");
  yield* decodeStreams(chunks, createDecompressStream, 16 * KB);
}

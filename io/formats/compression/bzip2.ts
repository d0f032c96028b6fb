import { decodeStreams } from "./stream-decoder.ts";

/** A block of as few as 32 bytes can unpack to 45 MB. */
const SLICE_LENGTH = 64;

/** Uses libbzip2 itself. The decoders written in JavaScript refuse the randomised blocks that Hadoop still writes. */
export async function* bunzip2(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { createDecompressStream } = await import("compress-utils/bz2/decompress");
  yield* decodeStreams(chunks, createDecompressStream, SLICE_LENGTH);
}

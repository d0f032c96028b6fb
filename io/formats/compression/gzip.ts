import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { KB } from "../../../common/units.ts";
import { type Compressor, streamCompressor, type Write } from "./compressor.ts";

/** Each chunk is a trip to the thread pool, and zlib's own 16 KB makes too many. */
const chunkSize = 256 * KB;

export function gzipCompressor(write: Write): Compressor {
  return streamCompressor(createGzip({ chunkSize }), write);
}

export async function* gunzip(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let given = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      given += chunk.length;
      yield chunk;
    }
  }
  const inflater = createGunzip({ chunkSize });
  // An error reaches the reader through the last stream, so the callback has nothing to do.
  yield* pipeline(Readable.from(counted(), { objectMode: false }), inflater, () => {});
  // Node takes a zero after a member for the end of the file, whatever follows.
  if (inflater.bytesWritten < given) throw new Error(`unexpected zeros at byte ${inflater.bytesWritten}`);
}

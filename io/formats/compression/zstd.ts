import type { Transform } from "node:stream";
import zlib from "node:zlib";
import { KB } from "../../../common/units.ts";
import { type Compressor, streamCompressor, type Write } from "./compressor.ts";

const INPUT_SIZE = 64 * KB;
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
    const { Zstd } = await import("@hpcc-js/wasm-zstd");
    await write((await Zstd.load()).compress(chunk));
  };
  return { write: writeFrame, end: async () => (isEmpty ? writeFrame(new Uint8Array()) : undefined) };
}

/**
 * Decompresses with libzstd as WebAssembly on every version of Node. The decoder of Node 24 is of no use: without an
 * error, it drops frames after the first and accepts a file that is cut off.
 */
export async function* unzstd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { ZSTDDecoder } = await import("zstddec/stream");
  const decoder = new ZSTDDecoder();
  await decoder.init();

  // The decoder pulls synchronously, at most once a step, and takes an empty queue for the end of the file.
  const queue: Uint8Array[] = [];
  let idleSteps = 0;
  const steps = decoder.decodeStreaming(
    (function* () {
      for (; queue.length > 0; idleSteps = 0) yield queue.shift()!;
    })(),
  );
  function* stepWhile(condition: () => boolean): Generator<Uint8Array> {
    while (condition()) {
      const { done, value } = steps.next();
      if (done) return;
      idleSteps = value.length > 0 ? 0 : idleSteps + 1;
      // It does not report damage, but then steps on the spot, whereas a sound step takes or gives at least a byte.
      if (idleSteps > INPUT_SIZE) throw new Error("invalid data");
      if (value.length > 0) yield value;
    }
  }

  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += INPUT_SIZE) queue.push(chunk.subarray(at, at + INPUT_SIZE));
      yield* stepWhile(() => queue.length > 0);
    }
    yield* stepWhile(() => true);
  } finally {
    // It frees its memory only when it reaches the end of its input.
    queue.length = 0;
    try {
      for (const _ of stepWhile(() => true));
    } catch {
      // To the decoder, a reader that stops early looks like a file that is cut off.
    }
  }
}

export interface StreamDecoder {
  /** Whether its stream has ended, and the bytes that it was given past that end. */
  readonly eof: boolean;
  readonly unusedData: Uint8Array;
  write(chunk: Uint8Array): Uint8Array;
  /** Throws if the stream is cut off. */
  finish(): Uint8Array;
  destroy(): void;
}

/**
 * Reads joined streams, each with a decoder of its own. A decoder gives at once all that its input unpacks to, so it
 * gets only `sliceLength` bytes at a time.
 */
export async function* decodeStreams(
  chunks: AsyncIterable<Uint8Array>,
  createDecoder: (options: { singleStream: true }) => Promise<StreamDecoder>,
  sliceLength: number,
): AsyncGenerator<Uint8Array> {
  let decoder: StreamDecoder | undefined;
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length;) {
        decoder ??= await createDecoder({ singleStream: true });
        const slice = chunk.subarray(at, at + sliceLength);
        const plain = decoder.write(slice);
        at += slice.length;
        if (plain.length > 0) yield plain;
        if (!decoder.eof) continue;
        at -= decoder.unusedData.length;
        decoder.destroy();
        decoder = undefined;
      }
    }
    if (decoder) yield decoder.finish();
  } finally {
    decoder?.destroy();
  }
}

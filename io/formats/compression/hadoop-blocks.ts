import { ByteReader } from "./byte-reader.ts";

const MAX_EMPTY_BLOCKS = 100;

/**
 * Reads what Hadoop's `BlockCompressorStream` writes: blocks, each of which is its plain length and then as many
 * compressed chunks as make that up, each after its own length. `decode` is told how many bytes the block still lacks.
 */
export async function* unpackHadoopBlocks(
  chunks: AsyncIterable<Uint8Array>,
  decode: (chunk: Uint8Array, lacking: number) => Promise<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const reader = new ByteReader(chunks);
  let emptyBlocks = 0;
  while (await reader.hasMore()) {
    let lacking = await reader.uint32BE();
    // Each empty part of a joined file is one empty block. A run of them is what a hole in a file looks like.
    emptyBlocks = lacking === 0 ? emptyBlocks + 1 : 0;
    if (emptyBlocks > MAX_EMPTY_BLOCKS) throw new Error("unexpected zeros");
    while (lacking > 0) {
      const plain = await decode(await reader.bytes(await reader.uint32BE()), lacking);
      if (plain.length === 0 || plain.length > lacking) throw new Error("a block is not of its stated length");
      lacking -= plain.length;
      yield plain;
    }
  }
}

import { ByteReader } from "./byte-reader.ts";
import { unpackHadoopBlocks } from "./hadoop-blocks.ts";

const COMPRESSED = 0;
const STORED = 1;
/** Chunks of this type and above hold no data, like the one that starts each stream. */
const FIRST_SKIPPABLE = 0x80;

const JAVA_MAGIC = 0x82534e41;
const JAVA_HEADER_LENGTH = 16;

/** Reads Snappy's own framing: chunks of a type, a length of three bytes, a checksum and a block. */
export async function* unpackSnappyFrames(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { default: crc32c } = await import("crc-32/crc32c.js");
  const reader = new ByteReader(chunks);
  while (await reader.hasMore()) {
    const header = await reader.uint32LE();
    const type = header & 0xff;
    const body = await reader.bytes(header >>> 8);
    if (type >= FIRST_SKIPPABLE) continue;
    if ((type !== COMPRESSED && type !== STORED) || body.length < 4) throw new Error("invalid chunk");
    const plain = type === STORED ? body.subarray(4) : await decodeBlock(body.subarray(4));
    if (masked(crc32c.buf(plain)) !== body.readUInt32LE()) throw new Error("incorrect checksum");
    yield plain;
  }
}

/** Reads what snappy-java writes: a header, and then blocks, each after its length. */
export async function* unpackSnappyJava(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = new ByteReader(chunks);
  while (await reader.hasMore()) {
    const length = await reader.uint32BE();
    if (length === JAVA_MAGIC) await reader.bytes(JAVA_HEADER_LENGTH - 4);
    else yield await decodeBlock(await reader.bytes(length));
  }
}

export function unpackHadoopSnappy(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  return unpackHadoopBlocks(chunks, decodeBlock);
}

async function decodeBlock(block: Uint8Array): Promise<Uint8Array> {
  const { decompress } = await import("compress-utils/snappy/decompress");
  return decompress(block);
}

/** A checksum in the form that the framing stores. */
const masked = (crc: number): number => (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;

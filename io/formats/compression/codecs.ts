import { bunzip2 } from "./bzip2.ts";
import type { Compressor, Write } from "./compressor.ts";
import { gunzip, gzipCompressor } from "./gzip.ts";
import { unpackHadoopLz4, unpackLegacyLz4, unpackLz4Frames } from "./lz4.ts";
import { unpackHadoopSnappy, unpackSnappyFrames, unpackSnappyJava } from "./snappy.ts";
import { inflate } from "./zlib.ts";
import { unzstd, zstdCompressor } from "./zstd.ts";

export interface Codec {
  readonly extension: string;
  compressor(write: Write): Compressor;
}

/** What a save can write. */
export const CODECS = {
  gzip: { extension: ".gz", compressor: gzipCompressor },
  zstd: { extension: ".zst", compressor: zstdCompressor },
} satisfies Record<string, Codec>;

export interface Decompressor {
  readonly name: string;
  /** Matches the first bytes of a file, read as Latin-1. */
  readonly magic?: RegExp;
  /** Matches the name of a file that has no known magic number. */
  readonly fileName?: RegExp;
  decompress(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
}

/* oxlint-disable no-control-regex -- magic numbers are bytes */
export const DECOMPRESSORS: readonly Decompressor[] = [
  { name: "gzip", magic: /^\x1f\x8b/, decompress: gunzip },
  // A frame of data, or the skippable frame with which pzstd starts.
  { name: "zstd", magic: /^(\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)/, decompress: unzstd },
  // A block, or the end of an empty stream.
  { name: "bzip2", magic: /^BZh\d(1AY&SY|\x17rE8P\x90)/, decompress: bunzip2 },
  // At other levels than the default, its first bytes could be text.
  { name: "zlib", magic: /^x\x9c/, fileName: /\.deflate$/i, decompress: inflate },
  { name: "LZ4", magic: /^\x04\x22\x4d\x18/, decompress: unpackLz4Frames },
  { name: "LZ4", magic: /^\x02\x21\x4c\x18/, decompress: unpackLegacyLz4 },
  { name: "Snappy", magic: /^\xff\x06\0\0sNaPpY/, decompress: unpackSnappyFrames },
  { name: "Snappy", magic: /^\x82SNAPPY\0/, decompress: unpackSnappyJava },
  // Hadoop writes no magic number, and goes by the name itself.
  { name: "Hadoop LZ4", fileName: /\.lz4$/i, decompress: unpackHadoopLz4 },
  { name: "Hadoop Snappy", fileName: /\.snappy$/i, decompress: unpackHadoopSnappy },
];

/** Binary formats that are mistaken for text, so that a refusal can name them. */
export const FOREIGN_FORMATS = {
  "a zip archive or an Excel workbook": /^PK\x03\x04/,
  "an Excel workbook or another Office file": /^\xd0\xcf\x11\xe0/,
  "a tar archive": /^[^]{257}ustar( {2})?\0/,
  "a 7z archive": /^7z\xbc\xaf/,
  "compressed with xz": /^\xfd7zXZ\x00/,
  "compressed with LZO": /^\x89LZO\0/,
  "compressed with lz4-java": /^LZ4Block[\x10-\x2f][^]{2}[\0\x01]\0/,
  // The lengths of a block and of its first chunk.
  "in Hadoop's Snappy or LZ4 blocks, which need a name that ends in .snappy or .lz4": /^(\0[\0-\x04](?!\0\0)[^]{2}){2}/,
  "a Parquet file": /^PAR1\x15/,
  "an ORC file": /^ORC[\0-\x08\x11]/,
  "a Hadoop SequenceFile": /^SEQ\x06/,
  "an Arrow file": /^ARROW1\0/,
  "an Avro file": /^Obj\x01/,
};

import { compress } from "compress-utils/zstd/compress";
import { expect, test } from "vitest";
import { decodePage, loadCodec } from "../../../io/formats/parquet/read/decode-page.ts";

await loadCodec("ZSTD");
const frameOf = (...values) => compress(new Uint8Array(Int32Array.from(values).buffer));
const frames = Buffer.concat([await frameOf(1, 2), await frameOf(3)]);

function decode(stored, size = 12) {
  const header = {
    type: "DICTIONARY_PAGE",
    compressed_page_size: stored.length,
    uncompressed_page_size: size,
    dictionary_page_header: { num_values: size / 4 },
  };
  return [...decodePage(header, stored, "ZSTD", { element: { type: "INT32" } }).values];
}

test("a page of joined frames is read to the end", () => {
  expect(decode(frames)).toEqual([1, 2, 3]);
});

test("a page that is cut off, or not of its stated length, is refused", () => {
  for (let length = 0; length < frames.length; length++) expect(() => decode(frames.subarray(0, length))).toThrow();
  for (const size of [8, 16]) expect(() => decode(frames, size)).toThrow();
});

import { deflateRawSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { csvReader } from "../../../io/formats/csv.ts";
import { textReader } from "../../../io/formats/text.ts";
import { read } from "./support.ts";

const tar = (mark) => `${"a.txt".padEnd(257, "\0")}${mark}`.padEnd(512, "\0") + "a\nb\n";

test.each([
  ["a tar archive", tar("ustar")],
  ["a tar archive", gzipSync(tar("ustar  "))],
  ["xz", Buffer.from("fd377a585a000004", "hex")],
  ["ends in .snappy or .lz4", Buffer.from("AAAACAAAAAoIHG9uZQp0d28K", "base64")],
  [
    "binary data",
    Buffer.concat([deflateRawSync(Array.from({ length: 300 }, (_, i) => i).join()), Buffer.from("\nvalid\n")]),
  ],
  ["Arrow", "ARROW1\0\0"],
  ["Avro", "Obj\x01\x04"],
  ["UTF-32", Buffer.from("fffe000061000000", "hex")],
  ["UTF-32", Buffer.from("0000feff00000061", "hex")],
])("%s is not read as text", async (name, content) => {
  for (const partitions of [1, 3]) {
    await expect(read(textReader, content, { badRecords: "skip" }, { partitions })).rejects.toThrow(name);
  }
});

test.each(['{"a":1,"b":2}', '[{"a":1,"b":2}]\n', '[\n  { "a": 1 }\n]'])(
  "JSON such as %j is not read as CSV",
  async (content) => {
    await expect(read(csvReader, content, { badRecords: "skip" })).rejects.toThrow("jsonFile");
  },
);

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readWholeText, textReader, textWriter } from "../../../io/formats/text.ts";
import { fileOf, read, save, scan, store } from "./support.ts";

const linesOf = (text) => (text === "" ? [] : text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/));

describe("reading text", () => {
  test("splitting never changes the lines", async () => {
    const unit = fc.constantFrom("a", "é", "中", "😀", "\ufffd", "\ufeff", "\u2028", "\n", "\r", "\r\n");
    await fc.assert(
      fc.asyncProperty(
        fc.string({ unit, size: "medium" }),
        fc.integer({ min: 1, max: 60 }),
        async (text, partitions) => {
          expect(await read(textReader, `\ufeff${text}`, {}, { partitions })).toEqual(linesOf(text));
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });

  test("each piece takes one read, wherever the store ends its chunks", async () => {
    const text = fc.string({ unit: fc.constantFrom("a", "é", "\n", "\r"), minLength: 20, size: "medium" });
    const property = fc.asyncProperty(text, fc.integer({ min: 1, max: 5 }), async (content, size) => {
      let reads = 0;
      const trickling = {
        stat: (uri) => store.stat(uri),
        get: (uri, options) => store.get(uri, options),
        async *read(uri, options) {
          reads++;
          const bytes = await store.get(uri, options);
          for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
        },
      };
      expect((await scan(textReader, fileOf(content), {}, 7, trickling)).records).toEqual(linesOf(content));
      expect(reads).toBe(7);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test.each(["\r\n", "\r", "😀"])("%j survives at the edge of a chunk or a read", async (edge) => {
    for (const size of [16_384, 65_536, 1_048_576]) {
      for (let shift = -3; shift <= 1; shift++) {
        const text = `${"x".repeat(size + shift)}${edge}y\nz`;
        expect(await read(textReader, text)).toEqual(linesOf(text));
        expect(await read(textReader, text, {}, { partitions: 7 })).toEqual(linesOf(text));
      }
    }
  });

  test.each([
    ["windows-1252", Buffer.from([0x80, 0x93, 0xe9, 10, 0x41]), ["€“é", "A"]],
    ["shift_jis", Buffer.from([0x95, 0x5c, 10, 0x41]), ["表", "A"]],
    ["utf-16le", Buffer.from("上\r\nb", "utf16le"), ["上", "b"]],
    [undefined, Buffer.from("\ufeff上\nb", "utf16le"), ["上", "b"]],
    [undefined, Buffer.from("\ufeff上\nb", "utf16le").swap16(), ["上", "b"]],
    ["latin1", Buffer.from("\ufeffé\né"), ["é", "é"]],
  ])("encoding %s, case %#", async (encoding, bytes, lines) => {
    for (const partitions of [1, 3]) expect(await read(textReader, bytes, { encoding }, { partitions })).toEqual(lines);
  });

  const damaged = Buffer.concat([Buffer.from("a\r\n\ufffd\nb\ncaf"), Buffer.from([0xe9]), Buffer.from("\nz")]);

  test.each([1, 2, 5, 15])("invalid bytes fail or are skipped alike in %i partitions", async (partitions) => {
    const path = fileOf(damaged, "menu.txt");
    await expect(scan(textReader, path, {}, partitions)).rejects.toThrow(/menu\.txt, line 4: .*UTF-8.*encoding/);
    const skipping = await scan(textReader, path, { badRecords: "skip" }, partitions);
    expect(skipping).toEqual({ records: ["a", "\ufffd", "b", "z"], skipped: 1 });
  });

  test("an unknown encoding and a binary format are named", async () => {
    await expect(read(textReader, "a", { encoding: "utf-9" })).rejects.toThrow(/'utf-9' is unknown/);
    await expect(read(textReader, Buffer.from("plain", "utf16le"))).rejects.toThrow(/UTF-16.*encoding/);
    await expect(read(textReader, "PK\x03\x04abc")).rejects.toThrow(/zip archive/);
  });

  test("a line past the limit is refused, not skipped", async () => {
    const megabyte = gzipSync("x".repeat(1e6));
    const bomb = Buffer.concat([gzipSync("a\n"), ...Array(5000).fill(megabyte)]);
    await expect(read(textReader, bomb, { badRecords: "skip" })).rejects.toThrow(/line 2: .*limit of 64,000,000/);
  });

  test("a whole file keeps its line ends", async () => {
    const whole = async (content) => readWholeText(await store.stat(fileOf(content)), {}, { store });
    expect(await whole(gzipSync("\ufeffa\r\né\n"))).toBe("a\r\né\n");
    await expect(whole(damaged)).rejects.toThrow(/line 4, character 4: .*encoding/);
  });
});

describe("saving text", () => {
  test("strings stay as they are, and data becomes JSON", async () => {
    const records = ["é", 1, 2n, null, ["a", [1]], { a: 1 }, new Date(0), new URL("https://example.org")];
    expect(readFileSync(await save(textWriter, records), "utf8")).toBe(
      'é\n1\n2\nnull\n["a",[1]]\n{"a":1}\n1970-01-01T00:00:00.000Z\nhttps://example.org/\n',
    );
  });

  test("a first line that starts like a byte order mark comes back", async () => {
    expect((await scan(textReader, await save(textWriter, ["\ufeffa", ""]))).records).toEqual(["\ufeffa", ""]);
  });

  test("half a character is refused", async () => {
    await expect(save(textWriter, ["😀".slice(0, 1)])).rejects.toThrow(/surrogate/);
  });
});

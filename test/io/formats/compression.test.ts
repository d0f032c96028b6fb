import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { compressing } from "../../../io/formats/compression.ts";
import { textReader, textWriter } from "../../../io/formats/text.ts";
import { ThrottledError } from "../../../io/stores/object-store.ts";
import { fileOf, read, save, scan, store } from "./support.ts";

const many = Array.from({ length: 60_000 }, (_, i) => createHash("sha256").update(String(i)).digest("hex"));

describe.each(["gzip", "zstd"])("%s", (compression) => {
  const pack = async (lines) => readFileSync(await save(compressing(textWriter, compression), lines));
  const reading = (transform) => ({ ...store, read: (uri, options) => transform(store.read(uri, options)) });

  test.each([[[]], [["a"]], [many], [Array(500_000).fill("same")]])(
    "round trip %#, with no extension",
    async (lines) => {
      expect((await read(textReader, await pack(lines), {}, { partitions: 3 })).join()).toBe(lines.join());
    },
  );

  test("joined files are read to the end, however the bytes arrive", async () => {
    const path = fileOf(Buffer.concat([await pack(["a"]), await pack([]), await pack(["b"]), await pack(["c"])]));
    const byteByByte = reading(async function* (chunks) {
      for await (const chunk of chunks) for (const byte of chunk) yield Uint8Array.of(byte);
    });
    for (const from of [store, byteByByte]) {
      expect((await scan(textReader, path, {}, 1, from)).records).toEqual(["a", "b", "c"]);
    }
  });

  test("a file that is cut off or has rubbish after it is refused, even when skipping", async () => {
    const bytes = await pack(many);
    const cuts = [6, 5000, bytes.length - 1].map((length) => bytes.subarray(0, length));
    const holed = Buffer.concat([bytes, Buffer.alloc(512), bytes]);
    for (const broken of [...cuts, holed, Buffer.concat([bytes, Buffer.from("some more text\n")])]) {
      await expect(read(textReader, broken, { badRecords: "skip" }, { name: "cut.z" })).rejects.toThrow(
        /cut\.z is a \w+ file that is damaged or cut off/,
      );
    }
  });

  test("a failure of the store is not blamed on the file", async () => {
    const failing = reading(async function* (chunks) {
      for await (const chunk of chunks) {
        yield chunk;
        throw new ThrottledError("slow down");
      }
    });
    await expect(scan(textReader, fileOf(await pack(many)), {}, 1, failing)).rejects.toThrow(ThrottledError);
  });

  test("a reader that stops early closes the download", async () => {
    let isClosed = false;
    const watched = reading(async function* (chunks) {
      try {
        yield* chunks;
      } finally {
        isClosed = true;
      }
    });
    const file = await store.stat(fileOf(await pack([...many, ...many])));
    for await (const _ of textReader.read(file, undefined, {}, { store: watched })) break;
    await expect.poll(() => isClosed).toBe(true);
  });
});

test("gzip inside gzip is unpacked", async () => {
  expect(await read(textReader, gzipSync(gzipSync("a\n")))).toEqual(["a"]);
});

test("an unknown compression is refused", () => {
  expect(() => compressing(textWriter, "zip")).toThrow(/"gzip", "zstd" or "none"/);
});

import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { jsonReader } from "../../../io/formats/json.ts";
import { fileOf, scan } from "./support.ts";

const items = (n, separator = ",") => Array(n).fill('{"a":"]\\"\\\\"}').join(separator);
const SMALL = 3;
/** Past the first look at a file, and past the most that is held to find an array's end. */
const SIZES = [SMALL, 5000, 120_000];

async function expectAtAnySize(make, options, name, check) {
  for (const n of SIZES) {
    const text = make(n);
    for (const [content, partitions] of [
      [text, 1],
      [text, 3],
      [gzipSync(text, { level: 1 }), 1],
    ]) {
      await check(scan(jsonReader, fileOf(content, name), options, partitions), n);
    }
  }
}

test.each([
  ["one object over many lines", (n) => `{"features":[${items(n, ",\n")}]}\n`, () => [1, 0]],
  ["one object whose first line is long", (n) => `{"features":[${items(n)}],\n"more":1}\n`, () => [1, 0]],
  ["one array", (n) => `[${items(n)}]\n`, (n) => [n, 0]],
  ["an array on each line", (n) => `[${items(n)}]\n[1]\n`, () => [2, 0]],
  ["arrays with nothing between them", (n) => `[${items(n)}][1]`, () => [2, 0]],
  ["arrays over many lines", (n) => `[\n${items(n, ",\n")}\n]\n[\n1\n]`, () => [2, 0]],
  ["arrays far apart", (n) => `[1]${" ".repeat(10 * n)}\n[2,3]`, () => [2, 0]],
  ["an array after much space", (n) => `${" ".repeat(10 * n)}[1,2]`, () => [2, 0]],
  ["lines below one that is cut short", (n) => `{"a":\n${items(n, "\n")}`, (n) => [n, 1]],
  ["lines below a long one that is cut short", (n) => `{"a":[${items(n)},\n{}\n{}`, () => [2, 1]],
])("%s", (_, make, expected) =>
  expectAtAnySize(make, { badRecords: "skip" }, "a.json", async (result, n) => {
    const { records, skipped } = await result;
    expect([records.length, skipped]).toEqual(expected(n));
  }),
);

test.each(["a.json", "a.jsonl"])("an object that is cut off is refused in %s, even when skipping", (name) =>
  expectAtAnySize(
    (n) => `{"features":[${items(n, ",\n")}`,
    { badRecords: "skip" },
    name,
    (result) => expect(result).rejects.toThrow(/cut off/),
  ),
);

test("an indented array that is named as JSON Lines", () =>
  expectAtAnySize(
    (n) => `[\n${items(n, ",\n")}\n]`,
    {},
    "a.jsonl",
    async (result, n) => {
      expect((await result).records).toHaveLength(n);
    },
  ));

test("blank lines are counted, and the ends of long lines are not", () =>
  expectAtAnySize(
    (n) => `\n${items(n, " ")} \n \n{}\n`,
    {},
    "a.json",
    async (result) => {
      expect((await result).passedOver).toEqual({ "blank lines passed over": 2 });
    },
  ));

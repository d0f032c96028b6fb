import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { dateAt } from "../../codec/precise-date.ts";
import { floorDivide } from "../../io/formats/parquet/time.ts";
import { readParquet } from "../support/parquet.ts";
import { decimalAsRead } from "../support/parquet-tables.ts";

const DATA = "../shared/data/parquet";
const VENV = ".cache/pyarrow";
const PYTHON = join(VENV, "bin/python");
const FAR_DATES = "int96_from_spark.parquet";
const names = readdirSync(DATA).filter((name) => name.endsWith(".parquet"));

beforeAll(() => {
  execFileSync("python3", ["-m", "venv", VENV]);
  execFileSync(PYTHON, ["-m", "pip", "install", "--quiet", "-r", "test/shared/requirements.txt"]);
});

function timestamp(nanos) {
  const millis = floorDivide(nanos, 1_000_000n);
  return dateAt(Number(millis), Number(nanos - millis * 1_000_000n));
}

const TAGS = {
  struct: Object.fromEntries,
  map: (entries) => new Map(entries),
  bigint: BigInt,
  decimal: decimalAsRead,
  bytes: (hex) => Buffer.from(hex, "hex"),
  nanos: (digits) => timestamp(BigInt(digits)),
};

function pyarrowRows(path) {
  const json = execFileSync(PYTHON, ["test/shared/pyarrow_rows.py", path], { maxBuffer: Infinity });
  return JSON.parse(json, (_key, value) => {
    if (value?.constructor !== Object) return value;
    const [[tag, content]] = Object.entries(value);
    return TAGS[tag](content);
  });
}

test("there are files to read", () => expect(names.length).toBeGreaterThan(0));

test.each(names.filter((name) => name !== FAR_DATES))("%s has the values that pyarrow gives", async (name) => {
  const path = join(DATA, name);
  const expected = pyarrowRows(path);
  deepStrictEqual(await readParquet(readFileSync(path)), expected);
});

test(`${FAR_DATES} is read as strings, since it reaches past a Date's range`, async () => {
  const path = join(DATA, FAR_DATES);
  const expected = pyarrowRows(path).map(
    ({ a }) => a?.toJSON()?.replace(/\.(\d+)/, (_, digits) => `.${digits.padEnd(9, "0")}`) ?? null,
  );
  // pyarrow misreads this value. By the file's notes upstream, Spark was given 290000-12-31T01:00:00+02:00.
  expected[5] = "+290000-12-30T23:00:00.000000000Z";
  await expect(readParquet(readFileSync(path))).rejects.toThrow('timestamps: "string"');
  expect(await readParquet(readFileSync(path), { timestamps: "string" })).toEqual(expected.map((a) => ({ a })));
});

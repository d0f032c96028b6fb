import { deepStrictEqual } from "node:assert";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { PreciseDate } from "../../../codec/precise-date.ts";
import { PreciseDecimal } from "../../../codec/precise-decimal.ts";
import { readParquet, scanParquet, writeParquet } from "../../support/parquet.ts";
import { anyTable } from "../../support/parquet-tables.ts";

const folder = mkdtempSync(join(tmpdir(), "mayfly-parquet-"));
const instance = await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" });
const duck = await instance.connect();
let files = 0;

afterAll(() => {
  duck.closeSync();
  instance.closeSync();
  rmSync(folder, { recursive: true });
});

const query = async (sql) => (await duck.runAndReadAll(sql)).getRowObjectsJS();

async function ours(rows, options) {
  const path = join(folder, `${files++}.parquet`);
  writeFileSync(path, await writeParquet(rows, options));
  return `'${path}'`;
}

async function theirs(select, options = "") {
  const path = join(folder, `${files++}.parquet`);
  await duck.run(`COPY (${select}) TO '${path}' (FORMAT parquet ${options})`);
  return readFileSync(path);
}

/** Our type, DuckDB's type, a value in SQL, and that value in a row. */
const TYPES = [
  ["boolean", "BOOLEAN", "true", true],
  ["int8", "TINYINT", "-128", -128],
  ["int16", "SMALLINT", "-32768", -32768],
  ["int32", "INTEGER", "-2147483648", -2147483648],
  ["int64", "BIGINT", "9007199254740991", 9007199254740991],
  ["int64", "BIGINT", "-9007199254740993", -9007199254740993n],
  ["uint8", "UTINYINT", "255", 255],
  ["uint16", "USMALLINT", "65535", 65535],
  ["uint32", "UINTEGER", "4294967295", 4294967295],
  ["uint64", "UBIGINT", "18446744073709551615", 18446744073709551615n],
  ["float", "FLOAT", "1.5", 1.5],
  ["double", "DOUBLE", "0.1", 0.1],
  ["string", "VARCHAR", "'é😀'", "é😀"],
  ["binary", "BLOB", "'\\x00\\xFF'", Buffer.from([0, 255])],
  ["uuid", "UUID", "'f47ac10b-58cc-4372-a567-0e02b2c3d479'", "f47ac10b-58cc-4372-a567-0e02b2c3d479"],
  ["decimal(9,2)", "DECIMAL(9,2)", "'-0.05'", -0.05],
  ["decimal(18,4)", "DECIMAL(18,4)", "'99999999999999.9999'", new PreciseDecimal("99999999999999.9999")],
  [
    "decimal(38,9)",
    "DECIMAL(38,9)",
    "'-12345678901234567890.123456789'",
    new PreciseDecimal("-12345678901234567890.123456789"),
  ],
  ["date", "DATE", "'1969-07-20'", new Date("1969-07-20")],
  ["time", "TIME", "'12:34:56.000001'", "12:34:56.000001"],
  ["timestamp", "TIMESTAMP WITH TIME ZONE", "'2027-01-31 12:00:00.123Z'", new Date("2027-01-31T12:00:00.123Z")],
  [
    "timestamp(us)",
    "TIMESTAMP WITH TIME ZONE",
    "'1969-12-31 23:59:59.999999Z'",
    new PreciseDate("1969-12-31T23:59:59.999999Z"),
  ],
  [["list", ["list", "int32"]], "INTEGER[][]", "[[1, NULL], [], NULL]", [[1, null], [], null]],
  [
    ["map", "int32", "string"],
    "MAP(INTEGER, VARCHAR)",
    "MAP {1: 'a', 2: NULL}",
    new Map([
      [1, "a"],
      [2, null],
    ]),
  ],
  [
    { a: "int32", b: ["list", "string"] },
    "STRUCT(a INTEGER, b VARCHAR[])",
    "{a: NULL, b: ['x']}",
    { a: null, b: ["x"] },
  ],
];

test.each(TYPES)("DuckDB reads our %j as %s", async (type, duckType, literal, x) => {
  const file = await ours([{ x }, { x: null }], { schema: { x: type } });
  const same = `x IS NOT DISTINCT FROM (${literal})::${duckType}`;
  expect(await query(`SELECT typeof(x) AS type, ${same} AS same, x IS NULL AS missing FROM ${file}`)).toEqual([
    { type: duckType, same: true, missing: false },
    { type: duckType, same: false, missing: true },
  ]);
});

test.each([
  ...TYPES.map(([, ...rest]) => rest),
  ["TIMESTAMP", "'2027-01-31 12:00:00'", new Date("2027-01-31T12:00:00Z")],
  ["TIMESTAMP_NS", "'2027-01-31 12:00:00.123456789'", new PreciseDate("2027-01-31T12:00:00.123456789Z")],
  ["INTERVAL", "'1 month 2 days 3 seconds'", { months: 1, days: 2, milliseconds: 3000 }],
  ["JSON", `'{"id":12345678901234567890}'`, '{"id":12345678901234567890}'],
  ["ENUM('a', 'b')", "'b'", "b"],
])("we read DuckDB's %s", async (duckType, literal, x) => {
  const file = await theirs(`SELECT unnest([(${literal})::${duckType}, NULL]) AS x`);
  deepStrictEqual(await readParquet(file), [{ x }, { x: null }]);
});

test("any table comes back unchanged when DuckDB copies our file", () => {
  // DuckDB keeps timestamps with a time zone in microseconds.
  const tables = anyTable.filter(({ schema }) => !JSON.stringify(schema).includes("(ns)"));
  return fc.assert(
    fc.asyncProperty(tables, async ({ schema, rows }) => {
      const file = await ours(rows, { schema, rowGroupRows: 25 });
      const options = { int64: "bigint" };
      deepStrictEqual(
        await readParquet(await theirs(`FROM ${file}`), options),
        await readParquet(readFileSync(file.slice(1, -1)), options),
      );
    }),
    { seed: 5, numRuns: 150 },
  );
});

test("DuckDB's filters agree with our statistics", async () => {
  const rows = Array.from({ length: 1000 }, (_, i) => ({
    n: i - 500,
    price: (i - 500) / 4,
    s: `${"é".repeat(40)}${i}`,
  }));
  const file = await ours(rows, { schema: { n: "int64", price: "decimal(30,2)", s: "string" }, rowGroupRows: 100 });
  for (const condition of ["n = -377", "price = -94.25", `s = '${rows[123].s}'`])
    expect(await query(`SELECT n FROM ${file} WHERE ${condition}`)).toEqual([{ n: -377n }]);
});

test.each(
  ["uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4_raw"].flatMap((codec) => [
    [codec, "V1"],
    [codec, "V2"],
  ]),
)("we split and filter DuckDB's row groups: %s, %s", async (codec, version) => {
  const file = await theirs(
    `SELECT i AS id, 'k' || i % 7 AS kind, 'n' || i AS name, nullif(i % 5, 0) / 4 AS share, range(i % 3) AS list FROM range(10000) t(i)`,
    `, COMPRESSION ${codec}, PARQUET_VERSION ${version}, ROW_GROUP_SIZE 2048`,
  );
  const rows = Array.from({ length: 10_000 }, (_, id) => ({
    id,
    kind: `k${id % 7}`,
    name: `n${id}`,
    share: (id % 5) / 4 || null,
    list: [0, 1].slice(0, id % 3),
  }));
  const whole = await scanParquet(file, {}, { pieces: 99 });
  const filtered = await scanParquet(file, { filter: { id: { gte: 7000 }, kind: "k3" } }, { pieces: 99 });
  deepStrictEqual(whole.rows, rows);
  deepStrictEqual(
    filtered.rows,
    rows.slice(7000).filter(({ kind }) => kind === "k3"),
  );
  expect([whole.pieces.length, filtered.pieces.length]).toEqual([5, 2]);
});

test.each([
  ["snappy", "V1", ""],
  ["zstd", "V2", ""],
  ["gzip", "V1", ", DICTIONARY_SIZE_LIMIT 100000"],
])(
  "pages and dictionaries that are over the memory budget give the same rows: %s, %s%s",
  async (codec, version, more) => {
    const file = await theirs(
      `SELECT CASE WHEN i % 9 > 0 THEN repeat((i % 20000)::VARCHAR || '.', 40) END AS text,
       list_transform(range(i % 3), lambda n: lpad((i + n)::VARCHAR, 100, '0')) AS texts,
       list_transform(range(i % 20), lambda n: (i + n) / 2) AS halves,
       list_transform(range(i % 20), lambda n: (i + n) % 3 = 0) AS flags
     FROM range(50000) t(i)`,
      `, COMPRESSION ${codec}, PARQUET_VERSION ${version}${more}`,
    );
    const list = (length, item) => Array.from({ length }, (_, n) => item(n));
    const rows = list(50_000, (i) => ({
      text: i % 9 > 0 ? `${i % 20_000}.`.repeat(40) : null,
      texts: list(i % 3, (n) => String(i + n).padStart(100, "0")),
      halves: list(i % 20, (n) => (i + n) / 2),
      flags: list(i % 20, (n) => (i + n) % 3 === 0),
    }));
    const options = { memoryBudget: 2 ** 20 };
    deepStrictEqual((await scanParquet(file, {}, options)).rows, rows);
    const filtered = await scanParquet(file, { filter: { text: rows[7].text } }, options);
    deepStrictEqual(filtered.rows, [rows[7], rows[40_007]]);
  },
);

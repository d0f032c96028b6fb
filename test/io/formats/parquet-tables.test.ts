// Saves into tables, as DuckDB then reads them. It takes each column's type from the first file.
import { copyFileSync, mkdirSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, expect, test } from "vitest";
import { newFolder, runBody } from "../../support/run.ts";

const instance = await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" });
const duck = await instance.connect();
afterAll(() => (duck.closeSync(), instance.closeSync()));

const query = async (sql) => (await duck.runAndReadAll(sql)).getRowObjectsJS();
const columnsOf = async (glob) =>
  (await query(`DESCRIBE FROM read_parquet('${glob}')`)).map(
    ({ column_name, column_type }) => `${column_name} ${column_type}`,
  );

/** `rows` and `options` are source text. Each row is saved by itself. */
const save = (table, rows, options = "") =>
  runBody(
    `for (const row of [${rows}])
       await sc.parallelize([row], 1).saveAsParquetFile(args.table, { partitionBy: "p", overwrite: "partitions", ${options} });`,
    { table },
    { workers: 1 },
  );

async function duckPart(table, partition, select) {
  mkdirSync(`${table}/p=${partition}`);
  await duck.run(`COPY (SELECT ${select}) TO '${table}/p=${partition}/data_0.parquet'`);
}

test("a double stays one, though a later part has only whole numbers, nulls or no such column", async () => {
  const table = newFolder();
  await save(
    table,
    `{ p: "d", n: 0.5, s: { l: [0.5] } }, { p: "a", n: 5, s: { l: [5] } }, { p: "b", n: null, s: {} }, { p: "c" }`,
  );
  expect(await columnsOf(`${table}/p=a/*`)).toEqual(await columnsOf(`${table}/p=d/*`));
  expect(await query(`SELECT n, s FROM read_parquet('${table}/*/*') ORDER BY p`)).toEqual([
    { n: 5, s: { l: [5] } },
    { n: null, s: { l: null } },
    { n: null, s: null },
    { n: 0.5, s: { l: [0.5] } },
  ]);
});

test("DuckDB's types are kept", async () => {
  const table = newFolder();
  await duckPart(
    table,
    "z",
    `1::TINYINT a, 4000000000::UINTEGER b, 0.1::FLOAT c, 2.5::DECIMAL(30,4) d, DATE '2027-01-31' e,
     TIMESTAMP '2027-01-31 12:00:00' f, '2027-01-31 12:00:00.000000001'::TIMESTAMP_NS g, '{"a":1}'::JSON h,
     TIME '12:00:00' i, MAP {'k': 1} j, [{x: 1::SMALLINT}] k`,
  );
  await save(
    table,
    `{ p: "a", a: 1, b: 4e9, c: 0.1, d: 2.5, e: new Date("2027-01-31"), f: new Date("2027-01-31T12:00Z"),
       g: new mayfly.PreciseDate("2027-01-31T12:00:00.000000001Z"), h: '{"a":1}', i: "12:00:00", j: { k: 1 }, k: [{ x: 1 }] }`,
  );
  expect(await columnsOf(`${table}/p=a/*`)).toEqual(await columnsOf(`${table}/p=z/*`));
  expect(
    await query(`SELECT count(*) AS n FROM read_parquet('${table}/*/*') GROUP BY a, b, c, d, e, f, g, h, i, j, k`),
  ).toEqual([{ n: 2n }]);
});

test.each(["", `schema: { name: "string", day: "date", at: "timestamp(us)", local: "timestamp(us)" }`])(
  "Spark's timestamps are kept (%s)",
  async (options) => {
    const table = newFolder();
    mkdirSync(`${table}/p=z`);
    copyFileSync(new URL("fixtures/spark-legacy-utc-int96.parquet", import.meta.url), `${table}/p=z/000000_0`);
    const at = new Date("1969-12-31T23:59:59.999Z");
    await save(table, `{ p: "a", at: new Date(${+at}), local: new Date(${+at}) }`, options);
    expect(await query(`SELECT type FROM parquet_schema('${table}/p=a/*') WHERE name = 'at'`)).toEqual([
      { type: "INT96" },
    ]);
    expect(await columnsOf(`${table}/p=a/*`)).toEqual(await columnsOf(`${table}/p=z/*`));
    expect(await query(`SELECT "at", "local" FROM read_parquet('${table}/p=a/*')`)).toEqual([{ at, local: at }]);
  },
);

test("a table whose parts disagree takes no more, until the odd one is replaced", async () => {
  const table = newFolder();
  await duckPart(table, "a", "0.5::DOUBLE n");
  await duck.run(`COPY (SELECT 1) TO '${table}/p=a/notes.csv'`);
  mkdirSync(`${table}/p=b`);
  await duck.run(`COPY (SELECT 5 n) TO '${table}/p=b/part-00000.parquet'`);
  await expect(save(table, `{ p: "c", n: 1 }`)).rejects.toThrow(/"n" has the type int32 in .*p=b.*double/);
  await save(table, `{ p: "b", n: 5 }, { p: "c", n: 1 }`);
  expect(await query(`SELECT sum(n) AS n FROM read_parquet('${table}/*/*.parquet')`)).toEqual([{ n: 6.5 }]);
});

test("a type that Mayfly cannot write is refused by name", async () => {
  const table = newFolder();
  await duckPart(table, "a", "INTERVAL 1 DAY AS wait, 1 n");
  await expect(save(table, `{ p: "b", wait: { days: 1 } }`)).rejects.toThrow(/"wait" has the type Parquet's INTERVAL/);
});

test("a column that the folders also give is not filled with nulls", async () => {
  const table = newFolder();
  await duckPart(table, "a", "'a' p, 1 n");
  await save(table, `{ p: "b", n: 2 }`);
  expect(await runBody("return sc.parquetFile(args.table).collect();", { table })).toEqual([
    { p: "a", n: 1 },
    { p: "b", n: 2 },
  ]);
});

test("of two saves that start a table at once with different types, one is refused", async () => {
  const table = newFolder();
  const body = `const save = (row) => sc.parallelize([row], 1).saveAsParquetFile(args.table, { partitionBy: "p", overwrite: "partitions" });
    const saves = await Promise.allSettled([save({ p: "a", amount: 5 }), save({ p: "b", amount: "five" })]);
    return saves.flatMap(({ reason }) => reason?.message ?? []);`;
  expect(await runBody(body, { table }, { workers: 2 })).toEqual([expect.stringContaining("amount")]);
  expect(await query(`SELECT count(*)::int AS n FROM read_parquet('${table}/*/*')`)).toEqual([{ n: 1 }]);
});

import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { newFolder, runBody } from "../../support/run.ts";

const ROWS = 200_000;
const COLUMNS = 16;
const TASK_MB = 256;

// DuckDB gives each column one page of 7 MB, or a dictionary of that size. As objects, their values take over 300 MB.
test.each([
  ["pages", ""],
  ["dictionaries", `, DICTIONARY_SIZE_LIMIT ${2 * ROWS}`],
])("a row group with large %s is read within a small task's memory", { timeout: 120_000 }, async (kind, options) => {
  const path = `${newFolder()}/hashes.parquet`;
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const duck = await instance.connect();
  const columns = Array.from({ length: COLUMNS }, (_, k) => `md5(i || '-${k}') c${k}`);
  await duck.run(`COPY (SELECT ${columns} FROM range(${ROWS}) t(i)) TO '${path}' (ROW_GROUP_SIZE ${ROWS} ${options})`);
  const first = async (sql) => (await duck.runAndReadAll(sql)).getRowsJS()[0];
  const [groups, encodings] = await first(
    `SELECT max(row_group_id) + 1, max(encodings) FROM parquet_metadata('${path}')`,
  );
  const [expected] = await first(`SELECT count(*) FROM '${path}' WHERE c0 < c${COLUMNS - 1}`);
  duck.closeSync();
  instance.closeSync();
  expect([groups, encodings.includes("DICTIONARY")]).toEqual([1n, kind === "dictionaries"]);

  const [count, peakKb] = await runBody(
    `const matches = sc.parquetFile(args.path).filter((row) => row.c0 < row.c${COLUMNS - 1});
     return [await matches.count(), await sc.range(0, 1, 1, 1).map(() => process.resourceUsage().maxRSS).first()];`,
    { path },
    { workers: 1, taskMemory: TASK_MB },
  );
  expect(count).toBe(Number(expected));
  expect(peakKb / 1024).toBeLessThan(TASK_MB);
});

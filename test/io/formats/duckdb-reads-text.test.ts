import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { compressing } from "../../../io/formats/compression.ts";
import { csvWriter } from "../../../io/formats/csv.ts";
import { jsonWriter } from "../../../io/formats/json.ts";
import { textWriter } from "../../../io/formats/text.ts";
import { save } from "./support.ts";

const duckdb = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();
const query = async (sql) => (await duckdb.runAndReadAll(sql)).getRowObjectsJS();

const notes = ['a, "b"\r\nc', "", null, " é中😀 ", "-5", "x\ty;z"];
const rows = Array.from({ length: 12_000 }, (_, i) => ({
  id: 9007199254740993n + BigInt(i),
  note: notes[i % notes.length],
  share: i / 7,
  flag: i % 2 === 0,
  at: new Date(1e12 + 1001 * i),
}));
const columns = "{ id: 'BIGINT', note: 'VARCHAR', share: 'DOUBLE', flag: 'BOOLEAN', 'at': 'TIMESTAMP' }";

describe.each(["none", "gzip", "zstd"])("DuckDB reads back, with compression %s", (compression) => {
  test.each([",", "\t"])("CSV split by %j", async (delimiter) => {
    const path = await save(compressing(csvWriter, compression), rows, { delimiter });
    expect(await query(`from read_csv('${path}', types = ${columns}, allow_quoted_nulls = false)`)).toEqual(rows);
  });

  test("JSON Lines", async () => {
    const path = await save(compressing(jsonWriter, compression), rows);
    expect(await query(`from read_json('${path}', columns = ${columns})`)).toEqual(rows);
  });

  test("text", async () => {
    const lines = rows.map(({ id }) => `é, "${id}"`);
    const path = await save(compressing(textWriter, compression), lines);
    const read = await query(`from read_csv('${path}', header = false, delim = '|', quote = '')`);
    expect(read.map((row) => row.column0)).toEqual(lines);
  });
});

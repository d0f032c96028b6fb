import { readFileSync } from "node:fs";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { readParquet } from "../../support/parquet.ts";

// Spark 4.1.2 wrote the fixtures with both rebase modes set to LEGACY, in UTC or America/Los_Angeles. Each row has one
// of these days as text (`name`), as a date (`day`), and just past noon as a timestamp (`at`) and one with no zone.
const DAYS = [
  "-000044-03-15",
  "0001-01-01",
  "1000-02-28",
  "1000-03-01",
  "1582-10-04",
  "1582-10-15",
  "1899-12-31",
  "1900-01-01",
  "2027-01-31",
];
const noon = (day) => `${day}T12:00:00.000001Z`;
const fixture = (name) => readFileSync(new URL(`fixtures/spark-legacy-${name}.parquet`, import.meta.url));
const column = async (file, name, options) =>
  (await readParquet(file, { columns: [name], ...options })).map((row) => row[name].toISOString());

describe.each(["utc-micros", "utc-int96"])("Spark's legacy calendar in %s", (name) => {
  const file = fixture(name);

  test("gives what Spark was given", async () => {
    expect(await column(file, "day")).toEqual(DAYS.map((day) => `${day}T00:00:00.000Z`));
    expect(await column(file, "at")).toEqual(DAYS.map(noon));
    expect(await column(file, "local")).toEqual(DAYS.map(noon));
  });

  test.each(DAYS)("is filtered by those values: %s", async (day) => {
    expect(await column(file, "at", { filter: { day } })).toEqual([noon(day)]);
    expect(await column(file, "at", { filter: { at: noon(day) } })).toEqual([noon(day)]);
  });
});

test("in another time zone, dates are shifted and old timestamps refused", async () => {
  const file = fixture("la-int96");
  expect(await column(file, "day")).toEqual(DAYS.map((day) => `${day}T00:00:00.000Z`));
  await expect(column(file, "at")).rejects.toThrow(
    /row 1: the value of "at" lies before 1900.*legacyTimestamps: "utc"/,
  );
  expect(await column(file, "at", { filter: { day: { gte: "1900-01-01" } } })).toEqual(DAYS.slice(-2).map(noon));
  const days = (await column(file, "at", { legacyTimestamps: "utc" })).map((at) => at.split("T")[0]);
  expect(days).toEqual(DAYS);
});

test.each([
  [{ "org.apache.spark.version": "2.4.8" }, "1582-10-04"],
  [{ "org.apache.spark.version": "3.0.0" }, "1582-10-14"],
  [{ "org.apache.spark.version": "10.0.0" }, "1582-10-14"],
  [{ "writer.date.proleptic": "false" }, "1582-10-04"],
  [{ "writer.date.proleptic": "true" }, "1582-10-14"],
  [{}, "1582-10-14"],
])("under the footer %j, the day before 1582-10-15 is %s", async (notes, day) => {
  const file = parquetWriteBuffer({
    columnData: [{ name: "day", data: [new Date("1582-10-14")] }],
    schema: [
      { name: "root", num_children: 1 },
      { name: "day", type: "INT32", converted_type: "DATE", repetition_type: "REQUIRED" },
    ],
    kvMetadata: Object.entries(notes).map(([key, value]) => ({ key, value })),
  });
  expect(await readParquet(Buffer.from(file), { timestamps: "string" })).toEqual([{ day }]);
});

import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { csvReader } from "../../io/formats/csv.ts";
import { scan } from "../io/formats/support.ts";

const spectrum = resolve(import.meta.dirname, "../../../shared/data/csv-spectrum");

test.each(readdirSync(`${spectrum}/csvs`))("%s gives the published rows at every split", async (name) => {
  const expected = JSON.parse(readFileSync(`${spectrum}/json/${name.replace(/csv$/, "json")}`, "utf8"));
  for (let partitions = 1; partitions <= 12; partitions++) {
    expect((await scan(csvReader, `${spectrum}/csvs/${name}`, {}, partitions)).records).toEqual(expected);
  }
});

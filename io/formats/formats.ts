// The formats by name, which is how a plan refers to them.
import { csvReader, csvWriter } from "./csv.ts";
import type { FormatReader, FormatWriter } from "./format.ts";
import { jsonReader, jsonWriter } from "./json.ts";
import { parquetReader, parquetWriter } from "./parquet.ts";
import { textReader, textWriter } from "./text.ts";
import { binaryReader, wholeTextReader } from "./whole-files.ts";

export type WriteFormat = "text" | "csv" | "json" | "parquet";
export type ReadFormat = WriteFormat | "wholeText" | "binary";

export const READERS: Record<ReadFormat, FormatReader<object>> = {
  text: textReader,
  csv: csvReader,
  json: jsonReader,
  parquet: parquetReader,
  wholeText: wholeTextReader,
  binary: binaryReader,
};

export const WRITERS: Record<WriteFormat, FormatWriter<object, unknown>> = {
  text: textWriter,
  csv: csvWriter,
  json: jsonWriter,
  parquet: parquetWriter,
};

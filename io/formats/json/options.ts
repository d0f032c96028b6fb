import { check, checkFlag } from "../../../common/arguments.ts";
import type { CompressionOptions } from "../compression.ts";
import type { BadRecordOptions } from "../format.ts";
import { encodingOf, type EncodingOptions } from "../text/text-source.ts";

export interface JsonReadOptions extends EncodingOptions, BadRecordOptions {
  /** The records are the items of the array under this key of each top-level object, such as CloudTrail's `"Records"`. */
  readonly key?: string;
  /** Whether the records are the items of top-level arrays. By default they are if the file is one array. */
  readonly array?: boolean;
  /** Whether values may span lines. By default they may if the file's first one does. */
  readonly multiline?: boolean;
}

export type JsonWriteOptions = CompressionOptions;

export function checkJsonReadOptions(options: JsonReadOptions): void {
  const { key = "", array = false, multiline = false } = options;
  encodingOf(options);
  check(typeof key === "string", "jsonFile", "a string for key", key);
  checkFlag(array, "jsonFile", "array");
  checkFlag(multiline, "jsonFile", "multiline");
}

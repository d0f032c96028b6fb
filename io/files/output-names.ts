import { nameOf, parentOf } from "../stores/uri.ts";
import { isPartitionFolder } from "./hive.ts";

export const SUCCESS_MARKER = "_SUCCESS";
export const COMMIT_MARKER = "_PUBLISHING";
export const TYPE_MARKER_PREFIX = "_TYPE-v";

/** How Mayfly, Spark and Hadoop name a part. */
const PART =
  /^part-([mr]-)?\d{5,}(-[\da-f]+)*(\.c\d+)?(\.(txt|csv|tsv|jsonl?|parquet|gz|gzip|zst|zstd|snappy|bz2|lz4|deflate))*$/;
const SUMMARIES = [SUCCESS_MARKER, "_metadata", "_common_metadata"];

/**
 * `tag` differs for each save. Were a key shared, S3 could let another run's later upload win over this one's, and
 * the parts of two runs would mix.
 */
export const partName = (partition: number, tag: string, extension: string): string =>
  `part-${String(partition).padStart(5, "0")}-${tag}${extension}`;

export const isPart = (name: string): boolean => PART.test(name);

export const isMayflyPart = (name: string): boolean => isPart(name) && /^part-\d+-[\da-f]{16}(\.|$)/.test(name);

export const isTypeMarker = (name: string): boolean => /^_TYPE-v\d+-[^=.]+$/.test(name);

/** Whether a job wrote this file: a part, a summary, a type marker, or Hadoop's checksum of one. */
export function isJobOutput(name: string): boolean {
  const checked = /^\.(.+)\.crc$/.exec(name)?.[1] ?? name;
  return isPart(checked) || SUMMARIES.includes(checked) || isTypeMarker(checked);
}

export const isHiddenFile = (name: string): boolean => name.startsWith(".") || name.startsWith("_");

/** A column's name may start with an underscore. */
export const isHiddenFolder = (name: string): boolean => isHiddenFile(name) && !isPartitionFolder(name);

/** Whether readers pass over the file that these names lead to. */
export const isHiddenPath = (names: readonly string[]): boolean =>
  isHiddenFile(names.at(-1)!) || names.slice(0, -1).some(isHiddenFolder);

/** The folders to which a save could go that writes into `folder`: itself, and those above it through partitions. */
export function saveFoldersOf(folder: string): string[] {
  const parent = isPartitionFolder(nameOf(folder)) ? parentOf(folder) : undefined;
  return parent === undefined ? [folder] : [folder, ...saveFoldersOf(parent)];
}

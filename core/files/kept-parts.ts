import { AccessDeniedError } from "../errors.ts";
import type { ObjectInfo } from "../storage/object-store.ts";
import { nameOf, namesBelow, parentOf, prefixOf } from "../storage/uri.ts";
import { isPartitionFolder } from "./hive.ts";
import { tableFolderOf } from "./logged-tables.ts";
import type { Destination } from "./old-output.ts";
import { isHiddenFile } from "./output-names.ts";

/**
 * The table's files that may outlive a save, in order of name: those in the partitions that it does not write, and,
 * if it goes straight to a folder such as `sales/day=2`, those in the other days. They may be of any format.
 *
 * Until the folders `written` are known, any partition may be kept.
 */
export async function keptParts(destination: Destination, written?: ReadonlySet<string>): Promise<ObjectInfo[]> {
  const { store, folder, overwrite, partitionBy } = destination;
  const table = tableFolderOf(folder);
  if (table === folder && overwrite !== "partitions") return [];
  const [first] = table === folder ? [] : namesBelow(table, folder);
  const depth = partitionBy.length + (first ? namesBelow(table, folder).length : 0);
  const isKept = ({ uri, size }: ObjectInfo): boolean => {
    const folders = namesBelow(table, uri).slice(0, -1);
    if (size === 0 || isHiddenFile(nameOf(uri)) || folders.length !== depth) return false;
    const isReplaced = overwrite === "partitions" ? written?.has(parentOf(uri)!) : uri.startsWith(prefixOf(folder));
    return folders.every(isPartitionFolder) && !isReplaced;
  };
  const parts: ObjectInfo[] = [];
  try {
    const namePrefix = first?.slice(0, first.indexOf("=") + 1);
    for await (const file of store.list(table, { recursive: true, namePrefix })) {
      if (file.kind === "object" && isKept(file)) parts.push(file);
    }
  } catch (error) {
    // A folder above the one that a job was given may be closed to it.
    if (!(error instanceof AccessDeniedError) || table === folder) throw error;
  }
  return parts;
}

import type { CsvReadOptions } from "../formats/csv.ts";
import { typedValue } from "./folder-columns.ts";
import type { TableRow } from "./hive.ts";

/** Applies the `types` that name a folder's column, and gives the options that are left for the file. */
export function csvInFolders(
  values: TableRow,
  options: CsvReadOptions,
  uri: string,
): { columns: TableRow; options?: CsvReadOptions } {
  const types = Object.entries(options.types ?? {});
  const ofFolders = types.filter(([column]) => Object.hasOwn(values, column));
  if (ofFolders.length === 0) return { columns: values };
  const typed = ofFolders.map(([column, type]) => [column, typedValue(values[column], type, column, uri)]);
  const ofFile = types.filter((entry) => !ofFolders.includes(entry));
  return {
    columns: { ...values, ...Object.fromEntries(typed) },
    options: { ...options, types: Object.fromEntries(ofFile) },
  };
}

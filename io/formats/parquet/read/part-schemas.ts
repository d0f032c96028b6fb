// The column types of a table's existing parts, in the words of a save's schema.
import pMap from "p-map";
import { ConditionFailedError, MissingObjectError, type ObjectInfo } from "../../../stores/object-store.ts";
import { nameOf } from "../../../stores/uri.ts";
import type { KeptTable } from "../../format.ts";
import { decimalType, type FileLeafType, type FileSchema, type FileType } from "../schema.ts";
import { type Field, fieldsOf, type Leaf } from "./fields.ts";
import { ParquetFile } from "./parquet-file.ts";
import { annotationOf } from "./value-types.ts";

const PARALLEL_READS = 32;

/** Mayfly and Spark put a random id of the save in the names of its parts, which all have one schema. */
const SAVE_ID = /^part-\d+-([\da-f]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b/;

const TIMESTAMPS = { MILLIS: "timestamp", MICROS: "timestamp(us)", NANOS: "timestamp(ns)" } as const;
const ANNOTATED: Partial<Record<string, FileLeafType>> = {
  STRING: "string",
  ENUM: "enum",
  JSON: "json",
  UUID: "uuid",
  DATE: "date",
};
const UNANNOTATED: Partial<Record<string, FileLeafType>> = {
  BOOLEAN: "boolean",
  INT32: "int32",
  INT64: "int64",
  INT96: "int96",
  FLOAT: "float",
  DOUBLE: "double",
  BYTE_ARRAY: "binary",
};

export interface PartSchema {
  readonly uri: string;
  readonly columns: FileSchema;
}

function leafTypeOf({ element, isBigint }: Leaf): FileLeafType {
  if (isBigint) return "bigint";
  const annotation = annotationOf(element);
  switch (annotation?.type) {
    case undefined:
      return UNANNOTATED[element.type!] ?? `Parquet's ${element.type}(${element.type_length})`;
    case "INTEGER":
      return `${annotation.isSigned ? "" : "u"}int${annotation.bitWidth}` as FileLeafType;
    case "DECIMAL": {
      const type = `decimal(${annotation.precision},${annotation.scale})` as const;
      return decimalType(type) ? type : `Parquet's ${type}`;
    }
    case "TIMESTAMP":
      return annotation.isAdjustedToUTC ? TIMESTAMPS[annotation.unit] : `local ${TIMESTAMPS[annotation.unit]}`;
    case "TIME":
      if (annotation.unit === "MICROS" && !annotation.isAdjustedToUTC) return "time";
      return `Parquet's TIME(${annotation.unit}${annotation.isAdjustedToUTC ? ", UTC" : ""})`;
    default:
      return ANNOTATED[annotation!.type] ?? `Parquet's ${annotation!.type}`;
  }
}

function typeOf(field: Field): FileType {
  if (field.kind === "leaf") return leafTypeOf(field);
  if (field.kind === "struct") return columnsOf([...field.fields]);
  const [first, second] = field.parts.map(typeOf);
  return field.kind === "list" ? ["list", first] : ["map", first, second];
}

const columnsOf = (fields: readonly [string, Field][]): FileSchema =>
  Object.fromEntries(fields.map(([name, field]) => [name, typeOf(field)]));

/** Gives nothing for a file of another format, or the placeholder that a save of no records writes. */
async function schemaOf(part: ObjectInfo, { store, folderColumns }: KeptTable): Promise<PartSchema[]> {
  const file = new ParquetFile(part, store);
  if (!["PAR1", "PARE"].includes(await file.magic())) return [];
  const { metadata } = await file.footer();
  const { fields } = file.decoding("in its schema", () => fieldsOf(metadata, {}));
  if (metadata.num_rows === 0n && fields.size === 1 && fields.has("empty")) return [];
  return [{ uri: part.uri, columns: columnsOf([...fields].filter(([name]) => !folderColumns.includes(name))) }];
}

/** Reads one footer for each save that the table has had. */
export async function readPartSchemas(table: KeptTable): Promise<PartSchema[]> {
  const saves = new Map<string, ObjectInfo[]>();
  for (const part of table.parts) {
    const id = SAVE_ID.exec(nameOf(part.uri))?.[1] ?? part.uri;
    (saves.get(id) ?? saves.set(id, []).get(id)!).push(part);
  }
  const ofFirst = async (parts: readonly ObjectInfo[]): Promise<PartSchema[]> => {
    for (const part of parts) {
      try {
        return await schemaOf(part, table);
      } catch (error) {
        // Another save may be replacing that partition.
        if (!(error instanceof MissingObjectError || error instanceof ConditionFailedError)) throw error;
      }
    }
    return [];
  };
  return (await pMap(saves.values(), ofFirst, { concurrency: PARALLEL_READS })).flat();
}

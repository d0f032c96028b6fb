// A folder's name cannot tell `7` from `"7"`, so a table has a marker beside its partitions for each of their columns:
// `_TYPE-v1-<type>-<column>-<tag>`. It is empty, since DuckDB would take any content for rows of `table/**`.
import { InputError } from "../../common/errors.ts";
import { CELL_TYPES } from "../formats/csv/cell-types.ts";
import type { ObjectStore } from "../stores/object-store.ts";
import { unlessDenied } from "../stores/unless.ts";
import { nameOf } from "../stores/uri.ts";
import { listAll } from "./glob.ts";
import { FOLDER_TYPES, type FolderType } from "./hive.ts";
import { isTypeMarker, TYPE_MARKER_PREFIX } from "./output-names.ts";

const MARKER = /^_TYPE-v1-([a-z]+)-(.+)-[\da-f]+$/;
/** Keeps a marker's name within what a disk allows. */
const MAX_COLUMN_LENGTH = 160;

/** Spark would not pass over a name with `=` in it, and other tools go by what follows a dot. */
const spelling = (column: string): string =>
  column
    .replace(/\W+/g, (text) => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&"))
    .slice(0, MAX_COLUMN_LENGTH);

export const typeMarkerName = (column: string, type: FolderType, tag: string): string =>
  `${TYPE_MARKER_PREFIX}1-${type}-${spelling(column)}-${tag}`;

/** The markers in one folder, or `undefined` if it is closed to the job. */
export async function typeMarkersIn(store: ObjectStore, folder: string): Promise<string[] | undefined> {
  const entries = await unlessDenied(listAll(store, folder, { namePrefix: TYPE_MARKER_PREFIX }));
  return entries?.map(({ uri }) => uri).filter((uri) => isTypeMarker(nameOf(uri)));
}

/** The type that the markers give a column, if any. They must agree. */
export function markedType(markers: readonly string[], column: string): FolderType | undefined {
  const advice = `To read it, give the column a type in partitionColumns.`;
  const spelled = spelling(column);
  const marks = markers.flatMap((uri) => {
    const [, written, name] = MARKER.exec(nameOf(uri)) ?? [];
    const type = FOLDER_TYPES.find((known) => known === written);
    if (!type) throw new InputError(`${uri} is from a later Mayfly, so "${column}" has an unknown type. ${advice}`);
    return name === spelled ? { uri, type } : [];
  });
  const other = marks.find(({ type }) => type !== marks[0].type);
  if (other) throw new InputError(`${marks[0].uri} and ${other.uri} give "${column}" two types. ${advice}`);
  return marks[0]?.type;
}

/** A folder's text as a value of the marked type, or `undefined` if it is none. */
export function parseMarked(text: string, type: FolderType): unknown {
  // A CSV cell may not hold 1e20 in full, but a save spells it so.
  return type === "number" && String(Number(text)) === text ? Number(text) : CELL_TYPES[type].parse(text);
}

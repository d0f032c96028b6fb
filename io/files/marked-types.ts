import pMap from "p-map";
import { InputError } from "../../common/errors.ts";
import type { ObjectStore } from "../stores/object-store.ts";
import { nameOf, parentOf } from "../stores/uri.ts";
import type { FoundInput } from "./find-input.ts";
import { SIDE_BY_SIDE, unlisted } from "./glob.ts";
import type { FolderType } from "./hive.ts";
import { isMayflyPart, saveFoldersOf } from "./output-names.ts";
import { markedType, typeMarkersIn } from "./type-markers.ts";

export type MarkedTypes = (column: string) => FolderType | undefined;

/** The types that the markers above a source's files give their folders' columns: one for a column in all files. */
export async function readMarkedTypes(store: ObjectStore, { files, matches }: FoundInput): Promise<MarkedTypes> {
  const foldersAbove = (uris: readonly string[]): Set<string> =>
    new Set([...new Set(uris.map((uri) => parentOf(uri)!))].flatMap((folder) => saveFoldersOf(folder).slice(1)));
  const uris = files.map(({ file }) => file.uri);
  const folders = foldersAbove(uris);
  const unseen = unlisted([...folders], matches);
  const found = await pMap(unseen, (folder) => typeMarkersIn(store, folder), SIDE_BY_SIDE);
  const markers = [...matches.flatMap(({ typeMarkers }) => typeMarkers), ...found.flatMap((some) => some ?? [])].filter(
    (uri) => folders.has(parentOf(uri)!),
  );
  const overOwnParts = foldersAbove(uris.filter((uri) => isMayflyPart(nameOf(uri))));
  const closed = unseen.find((folder, i) => !found[i] && overOwnParts.has(folder));

  const types = new Map<string, FolderType | undefined>();
  return (column) => {
    if (!types.has(column)) types.set(column, markedType(markers, column));
    if (types.get(column) || closed === undefined) return types.get(column);
    throw new InputError(
      `The type of "${column}" would be marked in ${closed}, which this job may not list. Allow that, or give the ` +
        "column a type in partitionColumns.",
    );
  };
}

import pMap from "p-map";
import { InputError } from "../../common/errors.ts";
import type { ObjectStore } from "../stores/object-store.ts";
import { unlessDenied } from "../stores/unless.ts";
import { joinUri, nameOf, parentOf, prefixOf } from "../stores/uri.ts";
import { type FoundFile, type Matches, SIDE_BY_SIDE, unlisted } from "./glob.ts";
import {
  type LoggedTable,
  loggedTableAt,
  logPlaceOfPart,
  logPlacesOfParquet,
  STREAMING_SINK,
  tableFolderOf,
  tableLoggedBy,
} from "./logged-tables.ts";
import { isMayflyPart, isPart } from "./output-names.ts";
import { type PassedOver, passOver } from "./passed-over.ts";
import { committedNames } from "./sink-log.ts";

/** Leaves out what a stream has not committed, and refuses other logged tables. A file named outright is read. */
export async function heedLogs(
  store: ObjectStore,
  matches: readonly Matches[],
  found: readonly FoundFile[],
  passedOver: PassedOver,
): Promise<FoundFile[]> {
  const uris = found.flatMap(({ file: { uri }, path }) => (uri === path ? [] : uri));
  const uncommitted = new Set<string>();
  for (const { folder, kind } of await loggedTablesOf(store, matches, uris)) {
    const inside = uris.filter((uri) => uri.startsWith(prefixOf(folder)));
    if (kind === STREAMING_SINK) {
      const logged = inside.filter((uri) => !tableLoggedBy(uri) && !isMayflyPart(nameOf(uri)));
      const names = logged.length > 0 ? await committedNames(store, folder) : undefined;
      for (const uri of logged) if (!names!.has(nameOf(uri))) uncommitted.add(uri);
    } else if (inside.some((uri) => uri.endsWith(".parquet"))) {
      throw new InputError(
        `${folder} is ${kind}, whose files may hold rows that were deleted or replaced. Mayfly does not read its ` +
          "log. Export it as plain Parquet, or pass a list of its current files.",
      );
    }
  }
  uncommitted.forEach(() => passOver(passedOver, "uncommitted"));
  return found.filter(({ file: { uri }, path }) => uri === path || !uncommitted.has(uri));
}

async function loggedTablesOf(
  store: ObjectStore,
  matches: readonly Matches[],
  uris: readonly string[],
): Promise<LoggedTable[]> {
  const tables = new Map(matches.flatMap((found) => [...found.tables]));
  // A deep listing is not enough: it does not show a stream's log until the first batch is committed.
  const finished = new Set(matches.flatMap(({ markers }) => markers.map(parentOf)));
  const parents = new Set(uris.filter((uri) => isPart(nameOf(uri))).map((uri) => parentOf(uri)!));
  const ofParts = [...parents].map(logPlaceOfPart).filter(({ folder }) => !tables.has(folder) && !finished.has(folder));
  // One file speaks for all in its table.
  const parquet = new Map(uris.filter((uri) => uri.endsWith(".parquet")).map((uri) => [parentOf(uri)!, uri]));
  const samples = new Map([...parquet].map(([folder, uri]) => [tableFolderOf(folder), uri]));
  const ofParquet = [...samples.values()].flatMap(logPlacesOfParquet);
  const unseen = new Set(
    unlisted(
      ofParquet.map(({ folder }) => folder),
      matches,
    ),
  );
  const places = [...ofParts, ...ofParquet.filter(({ folder }) => unseen.has(folder))];
  const distinct = new Map(places.map((place) => [joinUri(place.folder, place.namePrefix), place]));
  const above = await pMap(distinct.values(), (place) => unlessDenied(loggedTableAt(store, place)), SIDE_BY_SIDE);
  return [...tables.values(), ...above.flatMap((table) => table ?? [])];
}

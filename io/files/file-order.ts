import { realPathOf } from "../stores/disk-links.ts";
import type { ObjectInfo } from "../stores/object-store.ts";
import { compareUris } from "../stores/uri.ts";

/** In order of name, with digits read as numbers, so that `part.10` follows `part.9`. Each name comes once. */
export function inNaturalOrder(files: readonly ObjectInfo[]): ObjectInfo[] {
  // A longer number is a greater one, so its length goes first.
  const withLength = (_: string, digits: string): string => `0${String.fromCharCode(digits.length)}${digits}`;
  return files
    .map((file) => ({ file, key: file.uri.replace(/0*(\d+)/g, withLength) }))
    .sort((a, b) => compareUris(a.key, b.key) || compareUris(a.file.uri, b.file.uri))
    .map(({ file }) => file)
    .filter((file, i, sorted) => file.uri !== sorted[i - 1]?.uri);
}

/** Where links give a file several paths, all but the one most like its own, whose folders name its partition. */
export function linkedDoubles(files: readonly ObjectInfo[]): Set<ObjectInfo> {
  const versions = new Map<string, number>();
  for (const { version } of files) versions.set(version, (versions.get(version) ?? 0) + 1);
  const doubles = new Set<ObjectInfo>();
  const best = new Map<string, ObjectInfo>();
  for (const file of files.filter(({ version }) => versions.get(version)! > 1)) {
    const real = realPathOf(file.uri);
    const rival = best.get(real);
    const wins = !rival || sharedEnd(file.uri, real) > sharedEnd(rival.uri, real);
    if (wins) best.set(real, file);
    if (rival) doubles.add(wins ? rival : file);
  }
  return doubles;
}

function sharedEnd(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}

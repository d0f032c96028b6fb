import { excerpt } from "../../../common/excerpt.ts";
import { Malformed } from "../text/record-parser.ts";
import { TITLE_ADVICE } from "./delimiter.ts";
import type { CsvReadOptions } from "./options.ts";

/** pandas and R leave the first column unnamed, and its key is `""`. */
export const isUnnamed = (name: string, index: number): boolean => name === "" && index > 0;

export const foldCase = (name: string): string => name.normalize().toLowerCase();

/** A different key for each column, as DuckDB makes them: `polls` and `polls_1`, or `column3` for an unnamed fourth. */
export function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const nextSuffix = new Map<string, number>();
  return names.map((name, index) => {
    const base = isUnnamed(name, index) ? `column${index}` : name;
    const keepsName = base === name && !nextSuffix.has(name);
    let suffix = nextSuffix.get(name) ?? 1;
    let key = base;
    while (!keepsName && taken.has(key)) key = `${base}_${suffix++}`;
    nextSuffix.set(name, suffix);
    taken.add(key);
    return key;
  });
}

/** A name in `types` also finds its column in another letter case, and then gives the key its spelling. */
export function withTypedNames(names: readonly string[], options: CsvReadOptions, position: number): string[] {
  const { types = {}, missingColumns } = options;
  const keys = [...names];
  for (const [name, type] of Object.entries(types)) {
    if (keys.includes(name)) continue;
    const alike = keys.filter((key) => !Object.hasOwn(types, key) && foldCase(key) === foldCase(name));
    if (alike.length === 1) keys[keys.indexOf(alike[0])] = name;
    else if (missingColumns !== "null" || !type.endsWith("?") || alike.length > 1) {
      const problem = `types names the column ${excerpt(name)}, but the header has ${excerpt(names)}.`;
      throw new Malformed(position, `${problem} If the file has no header, set columns. ${TITLE_ADVICE}`);
    }
  }
  return keys;
}

import type { Metafile } from "esbuild";
import type { Package } from "../bundle-format.ts";

/** The name of the package that holds a file, or `undefined` for one of the user's own. */
export const packageOf = (path: string): string | undefined =>
  /.*(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1];

/** Stands for the helpers that esbuild writes. */
export const HELPERS = "esbuild";

/** The packages in a bundle. A family is named for its member that is first in the alphabet. */
export function packagesIn({ inputs }: Metafile): Package[] {
  const families = new Map([[HELPERS, new Set([HELPERS])]]);
  const familyOf = (name: string): Set<string> => families.get(name) ?? families.set(name, new Set([name])).get(name)!;
  for (const [path, { imports }] of Object.entries(inputs)) {
    const name = packageOf(path);
    if (name === undefined) continue;
    const family = familyOf(name);
    for (const used of imports.flatMap((file) => packageOf(file.path) ?? []))
      if (!family.has(used)) for (const member of familyOf(used)) families.set(member, family.add(member));
  }
  return [...families.keys()].sort().map((name) => ({ name, family: [...familyOf(name)].sort()[0] }));
}

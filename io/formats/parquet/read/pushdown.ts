import { type Columns, type Comparison, mayPass } from "../../pushdown.ts";
import { type Field, type Leaf, leavesOf, type Struct } from "./fields.ts";
import { statisticsApplyTo } from "./filter.ts";
import type { ChunkStatistics } from "./statistics.ts";

/** A struct with only the fields that are needed. It keeps at least one leaf, whose levels say where it is null. */
export function narrowed(field: Field, columns: Columns): Field {
  if (columns === true || field.kind !== "struct") return field;
  const needed = [...field.fields].flatMap(([name, child]) =>
    columns.has(name) ? [[name, narrowed(child, columns.get(name)!)] as const] : [],
  );
  if (needed.some(([, child]) => leavesOf(child).length > 0)) return { ...field, fields: new Map(needed) };
  const first = [...field.fields].find(([, child]) => leavesOf(child).length > 0);
  return first ? { ...field, fields: new Map([...needed, [first[0], narrowed(first[1], new Map())]]) } : field;
}

/** Whether a row of a row group may pass all the comparisons. */
export function groupMayPass(
  comparisons: readonly Comparison[],
  root: Struct,
  summarise: (leaf: Leaf) => ChunkStatistics,
): boolean {
  for (const comparison of comparisons) {
    const field = root.fields.get(comparison.column);
    if (!field) continue;
    // Comparing an object can throw, and then the job must fail.
    if (field.kind !== "leaf") return true;
    if (!chunkMayPass(comparison, field, summarise(field))) return false;
  }
  return true;
}

function chunkMayPass(comparison: Comparison, { type }: Leaf, statistics: ChunkStatistics): boolean {
  const { operator, operand } = comparison;
  const { least, greatest, mayHaveNulls, onlyNulls } = statistics;
  // To JavaScript, `null < 1`.
  if (mayHaveNulls && operator !== "===" && mayPass(comparison, null, null)) return true;
  if (onlyNulls) return false;
  const isOrdered = (bound: unknown): boolean =>
    typeof operand === "string"
      ? typeof bound === "string" && type.name === "strings" && statisticsApplyTo(operand)
      : typeof bound === "number" ||
        typeof bound === "bigint" ||
        (bound instanceof Date && typeof operand !== "bigint");
  return !isOrdered(least) || !isOrdered(greatest) || mayPass(comparison, least, greatest);
}

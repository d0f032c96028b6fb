import { type Graph, type GraphNode, refsOf } from "../graph.ts";
import type { GraphReader } from "./graph-reader.ts";
import { usersDataIn } from "./users-data.ts";

/** Smaller graphs are quicker to copy again than to examine. */
const MIN_NODES = 1000;

const DATA = new Set(["object", "array", "map", "keyMap", "set", "buffer", "arrayBuffer", "constructed"]);
const CONSTANT = new Set(["mayfly", "builtIn", "bigint", "symbol"]);

const isConstant = ({ recipe, author }: GraphNode): boolean =>
  CONSTANT.has(recipe.kind) || (recipe.kind === "prototype" && !author);

/** A task may change a regex's `lastIndex`. */
const isData = ({ recipe }: GraphNode): boolean =>
  DATA.has(recipe.kind) && !(recipe.kind === "constructed" && recipe.type === "RegExp");

const tables = new WeakMap<Graph, readonly number[]>();

/** The nodes of the user's data that lead to nothing but data. */
function tablesIn(graph: Graph): readonly number[] {
  if (tables.has(graph)) return tables.get(graph)!;
  const data = new Set(usersDataIn(graph).flatMap(({ nodes }) => nodes.filter((index) => isData(graph.nodes[index]))));
  const holders = new Map<number, number[]>();
  const others = new Set<number>();
  for (const index of data)
    for (const ref of refsOf(graph.nodes[index])) {
      if (typeof ref !== "bigint" || isConstant(graph.nodes[Number(ref)])) continue;
      if (!data.has(Number(ref))) others.add(index);
      else if (!holders.get(Number(ref))?.push(index)) holders.set(Number(ref), [index]);
    }
  for (const index of others) for (const holder of holders.get(index) ?? []) others.add(holder);
  const found = [...data].filter((index) => !others.has(index));
  tables.set(graph, found);
  return found;
}

/**
 * Gives `reader` the large data that `earlier` made of the same graph, in a task that was seen to leave it unchanged.
 * So a captured table is built once by each worker.
 */
export function reuseTables(reader: GraphReader, earlier: GraphReader): void {
  if (reader.graph.nodes.length < MIN_NODES) return;
  const indexes = tablesIn(reader.graph);
  if (indexes.some((index) => reader.adopted.has(index))) return;
  for (const index of indexes) {
    reader.values[index] = earlier.values[index];
    reader.adopted.add(index);
  }
}

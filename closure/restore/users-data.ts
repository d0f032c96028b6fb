import { type Graph, type GraphNode, type PackageState, type Ref, refsOf, SUPPLIED } from "../graph.ts";
import type { PackageObjects } from "../package-snapshot.ts";
import type { Mention } from "../places.ts";

/** One of the user's variables, and the nodes that are reached through it first. */
export interface Holding extends PackageObjects<number> {
  readonly variable: Mention;
  /** All that it leads to without going through a package's object or function. */
  readonly nodes: readonly number[];
}

const NOT_COPIED = new Set(["mayfly", "builtIn", "library", "symbol", "bigint", "accumulator", "perWorker", "member"]);

const isFunction = ({ recipe }: GraphNode): boolean => recipe.kind === "function";

/** A function that is not in the bundle was generated, as a schema's validator is. */
const isPackages = (node: GraphNode): boolean => node.author === "library" || (isFunction(node) && !node.author);

/** Finds each node once, over any number of searches. */
class NodeSearch {
  private readonly nodes: readonly GraphNode[];
  private readonly seen = new Set<Ref>();

  constructor({ nodes }: Graph) {
    this.nodes = nodes;
  }

  /** Gives the nodes that it went through, and leaves those at which it stopped for a later search. */
  from(starts: readonly Ref[], stopsAt: (node: GraphNode) => boolean): { found: number[]; stops: Ref[] } {
    const found: number[] = [];
    const stops: Ref[] = [];
    const queue = [...starts];
    for (const ref of queue) {
      if (typeof ref !== "bigint" || this.seen.has(ref)) continue;
      const node = this.nodes[Number(ref)];
      if (NOT_COPIED.has(node.recipe.kind)) continue;
      if (stopsAt(node)) {
        stops.push(ref);
        continue;
      }
      this.seen.add(ref);
      found.push(Number(ref));
      // The variables of the user's functions are held under their own names.
      for (const held of refsOf(isFunction(node) && node.author === "user" ? { ...node, links: [] } : node))
        if (typeof held === "bigint") queue.push(held);
    }
    return { found, stops };
  }
}

function remembered<T>(find: (graph: Graph) => T): (graph: Graph) => T {
  const known = new WeakMap<Graph, T>();
  return (graph) => known.get(graph) ?? known.set(graph, find(graph)).get(graph)!;
}

/** The nodes of Mayfly's own, between a closure's root and the functions that the user passed. */
export const operatorsNodesIn = remembered((graph): ReadonlySet<number> => {
  const isPassed = ({ author, recipe }: GraphNode): boolean => author !== undefined || recipe.kind === "bound";
  return new Set(new NodeSearch(graph).from([graph.root], isPassed).found);
});

/** What a task must not change: all that the user's functions can reach. */
export const usersDataIn = remembered((graph): readonly Holding[] => {
  const search = new NodeSearch(graph);
  const isSupplied = ({ recipe }: GraphNode): boolean => SUPPLIED.has(recipe.kind);
  // The user's own data comes first, so that none of it passes for a package's.
  const own = variablesIn(graph).map(([variable, ref]) => ({ variable, ...search.from([ref], isPackages) }));
  return own.map(({ variable, found: nodes, stops }) => {
    const held = search.from(stops, (node) => isFunction(node) || isSupplied(node));
    const direct = new Set(stops.map(Number));
    return {
      variable,
      nodes,
      instances: held.found.filter((index) => direct.has(index)),
      fields: held.found.filter((index) => !direct.has(index)),
      internals: search.from(held.stops, isSupplied).found,
    };
  });
});

/** The objects that came with the changes to a package. */
export const objectsCarriedBy = (graph: Graph, { changes }: PackageState): number[] =>
  new NodeSearch(graph).from([changes], ({ recipe }) => SUPPLIED.has(recipe.kind)).found;

function variablesIn(graph: Graph): [Mention, Ref][] {
  const { nodes, root } = graph;
  const named = nodes.flatMap(({ recipe, links, author }) =>
    recipe.kind === "function" && author === "user"
      ? recipe.variables.flatMap((variable, i): [Mention, Ref][] => (variable.at ? [[variable, links[i]]] : []))
      : [],
  );
  // Mayfly's operators hand on the user's callbacks and partitioners, which no variable of the user's then names.
  const passed = [...operatorsNodesIn(graph)].flatMap((index) => refsOf(nodes[index]));
  const unnamed = [root, ...passed].flatMap((ref): [Mention, Ref][] => {
    const { recipe, author } = (typeof ref === "bigint" && nodes[Number(ref)]) || {};
    if (recipe?.kind === "bound") return [[{ name: "a bound value" }, ref]];
    if (!author) return [];
    const className = recipe?.kind === "function" && recipe.className?.split("#")[0];
    return [[{ name: className || (author === "user" ? "this" : "the function that was passed") }, ref]];
  });
  return [...named, ...unnamed, [{ name: "what the job put in a built-in's place" }, graph.changes]];
}

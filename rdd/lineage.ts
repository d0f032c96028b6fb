import type { Closure, Blob } from "../closure/job-code.ts";
import { type Definition, type Size, sizeOf } from "./node.ts";
import type { RDD } from "./rdd.ts";

/**
 * Everything that `root` rests on, itself included, parents first. The walk keeps its own stack, since a lineage can be
 * far deeper than the call stack.
 */
export function parentsFirst<T>(root: T, parentsOf: (item: T) => readonly T[]): T[] {
  const order: T[] = [];
  const seen = new Set([root]);
  const stack = [{ item: root, parents: parentsOf(root).values() }];
  while (stack.length > 0) {
    const { item, parents } = stack[stack.length - 1];
    const { done, value: parent } = parents.next();
    if (done) {
      order.push(item);
      stack.pop();
    } else if (!seen.has(parent)) {
      seen.add(parent);
      stack.push({ item: parent, parents: parentsOf(parent).values() });
    }
  }
  return order;
}

export const parentsOf = (rdd: RDD<unknown>): RDD<unknown>[] => (rdd.node.dependencies ?? []).map(({ rdd }) => rdd);

/** The parents, and the RDDs that the partitioner follows from. */
export function prerequisitesOf(rdd: RDD<unknown>): RDD<unknown>[] {
  return [...parentsOf(rdd), ...(rdd.partitioner?.basis() ?? [])];
}

/** The size of `rdd`, or `undefined` while it waits on a listing. */
export function measure(rdd: RDD<unknown>): Size | undefined {
  const { recipe, partitioner, measure: measureOwn } = rdd.node;
  if (recipe.kind === "splits") {
    const listing = recipe.listing.value;
    return listing && { partitions: listing.splits.length, bytes: listing.bytes };
  }
  if (prerequisitesOf(rdd).some((other) => !other.node.size)) return undefined;
  const parents = parentsOf(rdd).map(sizeOf);
  return {
    partitions: partitioner?.numPartitions ?? parents[0]?.partitions ?? 0,
    bytes: parents.reduce((sum, parent) => sum + parent.bytes, 0),
    ...measureOwn?.(),
  };
}

function closuresOf({ recipe, dependencies = [] }: Definition): Closure[] {
  const own =
    recipe.kind === "step"
      ? recipe.code.value
      : recipe.kind === "splits"
        ? recipe.reader
        : "code" in recipe && recipe.code;
  const ofShuffles = dependencies.flatMap((dependency) =>
    dependency.kind === "shuffle"
      ? [dependency.combine, dependency.routing.kind === "custom" && dependency.routing.code]
      : [],
  );
  return [own, ...ofShuffles].flatMap((closure) => closure || []);
}

/** Text that differs between RDDs that may hold different records. */
export function signatureOf(definition: Definition): string {
  const { operator, signature, dependencies = [] } = definition;
  return JSON.stringify([
    operator,
    signature,
    closuresOf(definition).map((closure) => closure.fingerprint),
    dependencies.map((dependency) => [
      dependency.rdd.node.fingerprint,
      dependency.kind === "shuffle" && dependency.routing.signature,
    ]),
  ]);
}

/** What tasks must install to read the RDD's records: all that its parents need, then what its own closures add. */
export function ambientOf(definition: Definition): Blob[] {
  const blobs = [
    ...(definition.dependencies ?? []).flatMap(({ rdd }) => rdd.node.ambient),
    ...(definition.ambient ?? []),
    ...closuresOf(definition).flatMap((closure) => closure.ambient),
  ];
  return [...new Map(blobs.map((blob) => [blob.hash, blob])).values()];
}

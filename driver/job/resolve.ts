import type { Action } from "../../rdd/engine.ts";
import { measure, parentsFirst, prerequisitesOf } from "../../rdd/lineage.ts";
import { countOf, type Later } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";

const prepared = new WeakSet<RDD<unknown>>();

/** The walk stops at what is settled, so that a round of a long loop costs no more than the first. */
function unsettled(last: RDD<unknown>, isSettled: (rdd: RDD<unknown>) => boolean): RDD<unknown>[] {
  return isSettled(last) ? [] : parentsFirst(last, (rdd) => prerequisitesOf(rdd).filter((other) => !isSettled(other)));
}

/** Lists the sources behind `last`, side by side, and settles every partition count. */
export async function measureLineage(last: RDD<unknown>, action: Action): Promise<number> {
  const rdds = unsettled(last, (rdd) => rdd.node.size !== undefined);
  await Promise.all(
    rdds.flatMap(({ node }) => (node.recipe.kind === "splits" ? node.recipe.listing.settle(action) : [])),
  );
  for (const rdd of rdds) rdd.node.size ??= measure(rdd);
  return countOf(last);
}

function passesOf({ node: { recipe, dependencies = [] } }: RDD<unknown>): Later<unknown>[] {
  const bounds = dependencies.flatMap((dependency) =>
    dependency.kind === "shuffle" && dependency.routing.kind === "range" ? [dependency.routing.bounds] : [],
  );
  return recipe.kind === "step" ? [recipe.code, ...bounds] : bounds;
}

/** Also runs the passes over the data that `last` rests on: samples for sorts, counts for indexes. */
export async function prepareLineage(last: RDD<unknown>, action: Action): Promise<void> {
  await measureLineage(last, action);
  for (const rdd of unsettled(last, (other) => prepared.has(other))) {
    for (const pass of passesOf(rdd)) if (pass.value === undefined) await pass.settle(action);
    prepared.add(rdd);
  }
}

import { encodeValue } from "../../codec/codec.ts";
import type { Source, Step } from "../../plan/task/description.ts";
import type { ShuffleDependency } from "../../rdd/dependency.ts";
import type { RDD } from "../../rdd/rdd.ts";
import { paceUnder } from "../policies/pace.ts";
import type { Caches } from "./caches.ts";
import { keyOf, type Ledger } from "./ledger.ts";
import { storedOutputOf } from "./shelf.ts";
import { type ShuffleRead, TaskPlan } from "./task-plan.ts";

export interface Inputs {
  readonly ledger: Ledger;
  readonly caches: Caches;
  /** Where a partition of `rdd` is found among the outputs of one of its shuffles. */
  shuffleRead(rdd: RDD<unknown>, dependency: ShuffleDependency, partition: number): ShuffleRead;
}

/** One partition of an RDD. `fillsCache` marks the flow that computes it for the RDD's own cache. */
interface Wanted {
  readonly rdd: RDD<unknown>;
  readonly partition: number;
  readonly fillsCache?: boolean;
}

/** Turns a partition's narrow lineage into flows. It stops at shuffles, and at partitions that are cached. */
export function planFlows(last: RDD<unknown>, partition: number, width: number, inputs: Inputs): TaskPlan {
  const plan = new TaskPlan();
  const indexes = new Map<string, number>();
  const pending: (Wanted & { readonly index: number })[] = [];
  let flowCount = 0;

  function flowFor(wanted: Wanted): number {
    const key = `${wanted.rdd.node.fingerprint} ${wanted.partition} ${wanted.fillsCache}`;
    if (!indexes.has(key)) {
      indexes.set(key, flowCount);
      pending.push({ ...wanted, index: flowCount++ });
    }
    return indexes.get(key)!;
  }

  function flowsInto({ rdd, partition }: Wanted): number[] {
    return rdd.node.dependencies!.flatMap((dependency) => {
      if (dependency.kind !== "shuffle")
        return dependency.parents(partition).map((parent) => flowFor(throughUnions(dependency.rdd, parent)));
      const source = plan.read(inputs.shuffleRead(rdd, dependency, partition));
      plan.flows[flowCount] = { partition, source, steps: [] };
      return flowCount++;
    });
  }

  function cacheSource({ rdd, partition }: Wanted): Source {
    const place = { shelf: inputs.caches.shelfOf(rdd), index: partition };
    const product = inputs.ledger.usable(place.shelf, partition);
    (product ? plan.cachesRead : plan.cachesFilled).push(place);
    if (!product) return { kind: "cache", key: keyOf(place), inputs: [flowFor({ rdd, partition, fillsCache: true })] };
    const { uri, offsets } = storedOutputOf(product);
    return { kind: "cached", block: { uri, start: 0, end: offsets[1] } };
  }

  /** Gathers steps, last first, until it comes to their source. */
  function sourceOf({ rdd, partition, fillsCache }: Wanted, steps: Step[]): Source {
    for (; ; rdd = rdd.node.dependencies![0].rdd, fillsCache = false) {
      const { recipe, reuse } = rdd.node;
      if (reuse && !fillsCache) return cacheSource({ rdd, partition });
      if (recipe.kind === "records") return { kind: "records", blob: plan.send(recipe.slices[partition]) };
      if (recipe.kind === "splits")
        return {
          kind: "split",
          reader: plan.code(recipe.reader, rdd),
          split: encodeValue(recipe.listing.settled.splits[partition]),
        };
      if (recipe.kind !== "step") {
        const flows = flowsInto({ rdd, partition });
        return "code" in recipe
          ? { ...recipe, code: plan.code(recipe.code, rdd), inputs: flows }
          : { ...recipe, inputs: flows };
      }
      const pace = recipe.limits && paceUnder(recipe.limits, width);
      steps.push({ kind: recipe.step, code: plan.code(recipe.code.settled, rdd), pace });
    }
  }

  flowFor({ rdd: last, partition });
  for (let wanted = pending.pop(); wanted; wanted = pending.pop()) {
    const steps: Step[] = [];
    const source = sourceOf(wanted, steps);
    plan.flows[wanted.index] = { partition: wanted.partition, source, steps: steps.reverse() };
  }
  plan.install(last.node.ambient);
  return plan;
}

/** A union only passes a partition on, so a chain of them needs no flows. */
function throughUnions(rdd: RDD<unknown>, partition: number): Wanted {
  while (!rdd.node.reuse && rdd.node.dependencies?.[0]?.kind === "range") {
    for (const dependency of rdd.node.dependencies) {
      const [parent] = dependency.kind === "range" ? dependency.parents(partition) : [];
      if (parent === undefined) continue;
      [rdd, partition] = [dependency.rdd, parent];
      break;
    }
  }
  return { rdd, partition };
}

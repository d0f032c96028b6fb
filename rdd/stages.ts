import type { Dependency, ShuffleDependency } from "./dependency.ts";
import { parentsFirst } from "./lineage.ts";
import { countOf, labelOf } from "./node.ts";
import type { RDD } from "./rdd.ts";

/** The stages of an action, parents first. The last one gives the result. */
export interface Plan {
  readonly stages: readonly PlannedStage[];
}

/** Tasks that run the same operators, with no shuffle between them. */
export interface PlannedStage {
  readonly id: number;
  /** The number of tasks. */
  readonly partitions: number;
  /** The stages whose shuffle files this one reads. */
  readonly parents: readonly number[];
  /** What runs in each task, in order, such as "map at job.ts:7". */
  readonly operators: readonly string[];
}

const isShuffle = (dependency: Dependency): dependency is ShuffleDependency => dependency.kind === "shuffle";

/** @internal The RDDs that are computed in the same tasks as `last`, parents first. */
export function stageOf(last: RDD<unknown>): RDD<unknown>[] {
  return parentsFirst(last, (rdd) =>
    rdd.dependencies.filter((dependency) => !isShuffle(dependency)).map(({ rdd }) => rdd),
  );
}

/** @internal */
export function operatorLabel({ node }: RDD<unknown>): string {
  return `${node.name ? `${node.name}: ` : ""}${labelOf(node)}${node.reuse ? ` [${node.reuse}]` : ""}`;
}

/** @internal Walks back from `last`, whose sizes must be settled, and cuts a stage at each shuffle. */
export function planStages(last: RDD<unknown>): Plan {
  const shufflesReadBy = ({ rdd }: Pick<Dependency, "rdd">): ShuffleDependency[] =>
    stageOf(rdd).flatMap((member) => member.dependencies.filter(isShuffle));
  const ends = parentsFirst<Pick<Dependency, "rdd">>({ rdd: last }, shufflesReadBy);
  const ids = new Map(ends.map((end, id) => [end, id]));
  return {
    stages: ends.map((end, id) => ({
      id,
      partitions: countOf(end.rdd),
      parents: shufflesReadBy(end).map((shuffle) => ids.get(shuffle)!),
      operators: stageOf(end.rdd).map(operatorLabel),
    })),
  };
}

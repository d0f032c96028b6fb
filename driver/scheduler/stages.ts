import type { Output, Routing } from "../../plan/task/description.ts";
import type { ShuffleDependency } from "../../rdd/dependency.ts";
import { countOf, labelOf, sizeOf } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";
import { stageOf } from "../../rdd/stages.ts";
import { widthUnder } from "../policies/pace.ts";
import { combiningLevel, type Grid, gridFor } from "../policies/shuffle-layout.ts";
import type { Tuning } from "../run/request.ts";
import type { Caches } from "./caches.ts";
import { type Inputs, planFlows } from "./flows.ts";
import { type Ledger, resultShelfKey } from "./ledger.ts";
import type { Stage, StageDefinition } from "./stage.ts";
import { type ShuffleRead, TaskPlan } from "./task-plan.ts";

type ShuffleReader = (partition: number) => ShuffleRead;

export interface ResultDefinition extends Pick<StageDefinition, "label" | "discard"> {
  readonly key: string;
  readonly rdd: RDD<unknown>;
  readonly partitions: readonly number[];
  readonly output: Output;
}

/** Makes stages as they are first needed. A shuffle's stages are made once, so later actions find their products. */
export class Stages implements Inputs {
  readonly ledger: Ledger;
  readonly caches: Caches;
  private readonly slots: number;
  private readonly tuning: Tuning;
  private readonly shuffles = new WeakMap<ShuffleDependency, ShuffleReader>();

  constructor(ledger: Ledger, caches: Caches, slots: number, tuning: Tuning) {
    this.ledger = ledger;
    this.caches = caches;
    this.slots = slots;
    this.tuning = tuning;
  }

  result({ key, rdd, partitions, output, label, discard }: ResultDefinition): Stage {
    return this.stage({
      kind: "result",
      shelf: this.ledger.shelf(resultShelfKey(key), rdd, rdd),
      tasks: partitions.length,
      members: stageOf(rdd),
      label,
      discard,
      partitionOf: (task) => partitions[task],
      plan: (task, width) => Object.assign(planFlows(rdd, partitions[task], width, this), { output }),
    });
  }

  shuffleRead(rdd: RDD<unknown>, dependency: ShuffleDependency, partition: number): ShuffleRead {
    let reader = this.shuffles.get(dependency);
    if (!reader) this.shuffles.set(dependency, (reader = this.shuffle(rdd, dependency)));
    return reader(partition);
  }

  private shuffle(reader: RDD<unknown>, dependency: ShuffleDependency): ShuffleReader {
    const { partitions: mappers, bytes } = sizeOf(dependency.rdd);
    const reducers = countOf(reader);
    const isForced = this.tuning.alwaysRegroup && mappers > 0;
    const grid = isForced ? gridFor(mappers, reducers) : combiningLevel(mappers, reducers, bytes);
    const maps = this.mapStage(reader, dependency, grid?.partitionsPerColumn ?? 1);
    if (!grid) return (partition) => ({ stage: maps, from: 0, to: mappers, block: partition });
    const stage = this.regroupStage(maps, grid);
    return (partition) => {
      const from = Math.floor(partition / grid.partitionsPerColumn) * grid.rows;
      return { stage, from, to: from + grid.rows, block: partition % grid.partitionsPerColumn };
    };
  }

  private mapStage(reader: RDD<unknown>, dependency: ShuffleDependency, partitionsPerBlock: number): Stage {
    const { rdd, routing, combine } = dependency;
    const side = `/${reader.node.dependencies!.indexOf(dependency)}`;
    const routingIn = (plan: TaskPlan): Routing => {
      if (routing.kind === "hash") return { kind: "hash" };
      if (routing.kind === "range")
        return { kind: "range", bounds: plan.send(routing.bounds.settled), ascending: routing.ascending };
      plan.install(routing.code.ambient);
      return { kind: "custom", code: plan.code(routing.code, reader, `${side}/route`) };
    };
    return this.stage({
      kind: "map",
      shelf: this.ledger.shelf(`map ${reader.node.fingerprint}${side}`, rdd, reader),
      tasks: countOf(rdd),
      members: stageOf(rdd),
      label: () => labelOf(reader.node),
      plan: (task, width) => {
        const plan = planFlows(rdd, task, width, this);
        plan.install(combine?.ambient ?? []);
        plan.output = {
          kind: "shuffle",
          partitions: countOf(reader),
          partitionsPerBlock,
          routing: routingIn(plan),
          combine: combine && plan.code(combine, reader, side),
        };
        return plan;
      },
    });
  }

  /** Its tasks are numbered column by column, so that those of one reducer are neighbours. */
  private regroupStage(maps: Stage, { rows, columns, mappersPerRow, partitionsPerColumn }: Grid): Stage {
    const { key, reader } = maps.shelf;
    return this.stage({
      kind: "regroup",
      shelf: this.ledger.shelf(`regroup ${key}`, reader, reader),
      tasks: rows * columns,
      members: [],
      label: () => `combining level of ${maps.label()}`,
      plan(task) {
        const plan = new TaskPlan();
        const column = Math.floor(task / rows);
        const from = (task % rows) * mappersPerRow;
        const source = plan.read({ stage: maps, from, to: Math.min(from + mappersPerRow, maps.tasks), block: column });
        plan.flows.push({ partition: task, source, steps: [] });
        plan.output = {
          kind: "regroup",
          firstPartition: column * partitionsPerColumn,
          partitions: partitionsPerColumn,
        };
        return plan;
      },
    });
  }

  private stage(definition: StageDefinition): Stage {
    const nodes = definition.members.map(({ node }) => node);
    const limits = nodes.flatMap(({ recipe }) => (recipe.kind === "step" && recipe.limits) || []);
    return {
      ...definition,
      width: widthUnder(limits, definition.tasks, this.slots),
      callsOut: limits.length > 0 || nodes.some((node) => node.hasSideEffects || node.isAsync),
    };
  }
}

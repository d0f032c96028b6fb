import { inspect } from "node:util";
import { driverOnly } from "../closure/driver-only.ts";
import type { Dependency } from "./dependency.ts";
import type { Engine } from "./engine.ts";
import { ambientOf, measure, signatureOf } from "./lineage.ts";
import { mixIn } from "./mix-in.ts";
import { captureOrigin, type Definition, labelOf, type Node } from "./node.ts";
import { Aggregating } from "./operators/aggregating.ts";
import { Collecting } from "./operators/collecting.ts";
import { Combining } from "./operators/combining.ts";
import { Inspecting } from "./operators/inspecting.ts";
import { Joining } from "./operators/joining.ts";
import { Mapping } from "./operators/mapping.ts";
import { Partitioning } from "./operators/partitioning.ts";
import { Piping } from "./operators/piping.ts";
import { Reusing } from "./operators/reusing.ts";
import { Sampling } from "./operators/sampling.ts";
import { Saving } from "./operators/saving.ts";
import { Sorting } from "./operators/sorting.ts";
import { Statistics } from "./operators/statistics.ts";
import { Zipping } from "./operators/zipping.ts";
import type { Partitioner } from "./partitioner.ts";

/** A lazy dataset in partitions. Transformations describe new ones, and only actions run anything. */
export class RDD<out T> extends mixIn(
  Aggregating,
  Collecting,
  Combining,
  Inspecting,
  Joining,
  Mapping,
  Partitioning,
  Piping,
  Reusing,
  Sampling,
  Saving,
  Sorting,
  Statistics,
  Zipping,
) {
  /** Never set. It carries the type of the records. */
  declare readonly recordType?: T;
  /** @internal */
  readonly node: Node;

  /** @internal */
  constructor(engine: Engine, definition: Definition) {
    super();
    const fingerprint = engine.fingerprint(signatureOf(definition));
    this.node = {
      ...definition,
      engine,
      fingerprint,
      origin: captureOrigin(),
      ambient: ambientOf(definition),
    };
    this.node.size = measure(this);
  }

  /** What this RDD is computed from. A finished checkpoint has no dependencies. */
  get dependencies(): readonly Dependency[] {
    return (this.node.isCut ? undefined : this.node.dependencies) ?? [];
  }

  /** How keys are laid out over partitions, if that is known. */
  get partitioner(): Partitioner | undefined {
    return this.node.partitioner;
  }

  /** @internal */
  derive<U>(definition: Definition): RDD<U> {
    return new RDD(this.node.engine, definition);
  }

  /** @internal */
  [inspect.custom](): string {
    return `RDD(${labelOf(this.node)})`;
  }
}

driverOnly(RDD.prototype, "an RDD", "Join with it, or collect it first and capture or broadcast the result.");

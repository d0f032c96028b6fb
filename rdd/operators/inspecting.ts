import { check } from "../arguments.ts";
import { debugString } from "../debug-string.ts";
import { act } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import { type Plan, planStages } from "../stages.ts";

export class Inspecting {
  /** Names this RDD in plans and reports, and returns it. */
  setName<T>(this: RDD<T>, name: string): RDD<T> {
    check(typeof name === "string", "setName", "a string", name);
    this.node.name = name;
    return this;
  }

  /** The partition count, which may take a listing of the input. */
  getNumPartitions(this: RDD<unknown>): Promise<number> {
    return act(this, "getNumPartitions", (action) => action.measure(this));
  }

  /** The lineage as text, in Spark's layout. */
  toDebugString(this: RDD<unknown>): Promise<string> {
    return act(this, "toDebugString", (action) => action.measure(this).then(() => debugString(this)));
  }

  /** The stages that an action on this RDD would run, parents first. */
  explain(this: RDD<unknown>): Promise<Plan> {
    return act(this, "explain", (action) => action.measure(this).then(() => planStages(this)));
  }
}

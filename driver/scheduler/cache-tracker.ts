import { parentsFirst } from "../../common/parents-first.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import type { Annotation } from "../../plan/label.ts";
import type { Input, PlanNode } from "../../plan/node.ts";
import type { StoredOutput } from "../../plan/task/outcome.ts";
import type { Catalog } from "../../rdd/engine.ts";
import { ignore } from "../promises.ts";
import type { OutputSet, OutputTracker } from "./output-tracker.ts";

/** Knows what the job has named, cached and checkpointed, and where the cached partitions are. */
export class CacheTracker implements Catalog {
  private readonly outputs: OutputTracker;
  private readonly store: ObjectStore;
  private readonly annotations = new Map<string, Annotation>();
  private readonly timesDropped = new Map<string, number>();
  /** The checkpoints that do not yet hold all their partitions. */
  private readonly unfinished = new Set<string>();

  constructor(outputs: OutputTracker, store: ObjectStore) {
    this.outputs = outputs;
    this.store = store;
  }

  annotationOf(id: string): Annotation {
    return this.annotations.get(id) ?? {};
  }

  annotate(id: string, annotation: Annotation): void {
    const earlier = this.annotationOf(id);
    if (annotation.storage === "checkpoint" && earlier.storage !== "checkpoint") this.unfinished.add(id);
    this.annotations.set(id, { ...earlier, ...annotation });
  }

  uncache(id: string): void {
    const dropped = this.outputs.invalidate(this.keyOf(id));
    this.annotate(id, { storage: undefined });
    this.timesDropped.set(id, (this.timesDropped.get(id) ?? 0) + 1);
    // What this misses goes when the run ends.
    this.store.delete(dropped.map(({ data }) => (data as StoredOutput).uri)).catch(ignore);
  }

  /** Where the node's partitions are kept, if the job has asked for that. */
  cacheOf(node: PlanNode): OutputSet | undefined {
    if (node.isPartial || !this.annotations.get(node.id)?.storage) return undefined;
    return { key: this.keyOf(node.id), source: node, reader: node, isShared: true };
  }

  isCached(node: PlanNode): boolean {
    const cache = this.cacheOf(node);
    return cache !== undefined && this.outputs.hasAll(cache, 0, node.partitions);
  }

  isCheckpointed({ id }: Input): boolean {
    return this.annotations.get(id)?.storage === "checkpoint" && !this.unfinished.has(id);
  }

  /** Cuts the lineage at each checkpoint behind `last` that now holds all its partitions. */
  finishCheckpoints(last: PlanNode): void {
    if (this.unfinished.size === 0) return;
    for (const { id, partitions } of parentsFirst<Input>(last, (node) =>
      this.isCheckpointed(node) ? [] : node.inputs,
    ))
      if (this.unfinished.has(id) && this.outputs.all(this.keyOf(id)).size === partitions) this.unfinished.delete(id);
  }

  private keyOf(id: string): string {
    return `cache ${id}/${this.timesDropped.get(id) ?? 0}`;
  }
}

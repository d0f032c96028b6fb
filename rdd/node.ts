import type { Closure, Blob } from "../closure/job-code.ts";
import { UsageError } from "../common/errors.ts";
import type { Operation, StepKind } from "../plan/task/description.ts";
import type { Dependency } from "./dependency.ts";
import type { Action, Engine } from "./engine.ts";
import type { Partitioner } from "./partitioner.ts";
import type { RDD } from "./rdd.ts";

/** How to compute a partition from what the dependencies give. */
export type Recipe =
  | { readonly kind: "records"; readonly slices: readonly Blob[] }
  | { readonly kind: "splits"; readonly reader: Closure; readonly listing: Later<Listing> }
  | { readonly kind: "step"; readonly step: StepKind; readonly code: Later<Closure>; readonly limits?: AsyncLimits }
  | Operation<Closure>;

export interface Listing<Split = unknown> {
  /** Plain data, one for each partition. */
  readonly splits: readonly Split[];
  readonly bytes: number;
  /** The identity of each file that is read, which a save must not destroy. */
  readonly inputs?: readonly string[];
}

/** Limits for a callback that calls a service. */
export interface AsyncLimits {
  /** How many calls one task keeps in flight. The default is 1. */
  readonly concurrency?: number;
  /** How many of the stage's tasks run at once. */
  readonly maxTasks?: number;
  /** How many calls start each second, across the stage. */
  readonly perSecond?: number;
}

export interface Size {
  readonly partitions: number;
  /** The input bytes behind the RDD, as a guide to how wide its shuffles should be. */
  readonly bytes: number;
}

/** A value that is known already, or is found once, by the first action that needs it. */
export class Later<T> {
  value: T | undefined;
  private readonly find: (action: Action) => Promise<T>;
  private finding: Promise<T> | undefined;

  constructor(find: (action: Action) => Promise<T>) {
    this.find = find;
  }

  static of<T>(value: T): Later<T> {
    return Object.assign(new Later(async () => value), { value });
  }

  async settle(action: Action): Promise<T> {
    try {
      return (this.value ??= await (this.finding ??= this.find(action)));
    } finally {
      this.finding = undefined;
    }
  }

  /** The value, for code that runs after the lineage is resolved. */
  get settled(): T {
    if (this.value === undefined) throw new Error("The lineage has not been resolved");
    return this.value;
  }
}

/** What an operator says about the RDD that it makes. */
export interface Definition {
  readonly operator: string;
  readonly recipe: Recipe;
  readonly dependencies?: readonly Dependency[];
  readonly partitioner?: Partitioner;
  /** Tells this RDD from others with the same operator, closures and parents. */
  readonly signature?: string;
  /** Called once the parents' sizes are known. The default is the first parent's count, and all their bytes. */
  readonly measure?: () => Partial<Size>;
  /** Whether a task does something outside Mayfly that a backup attempt would repeat. */
  readonly hasSideEffects?: boolean;
  /** Whether the user's callback is an async function, which most likely calls something outside. */
  readonly isAsync?: boolean;
  readonly ambient?: readonly Blob[];
}

/** The engine's view of an RDD. */
export interface Node extends Definition {
  readonly engine: Engine;
  readonly fingerprint: string;
  /** Holds the stack of the call that made the RDD. */
  readonly origin: { readonly stack?: string };
  readonly ambient: readonly Blob[];
  size?: Size;
  name?: string;
  /** `"checkpoint"` is a cache that also hides the lineage behind it. */
  reuse?: "cache" | "checkpoint";
  /** Set once a checkpoint holds every partition. */
  isCut?: boolean;
}

export function sizeOf(rdd: RDD<unknown>): Size {
  if (rdd.node.size) return rdd.node.size;
  throw new UsageError("The partition count depends on a listing. Await getNumPartitions() first.");
}

export const countOf = (rdd: RDD<unknown>): number => sizeOf(rdd).partitions;

/** "reduceByKey at job.ts:12" */
export function labelOf({ operator, engine, origin }: Pick<Node, "operator" | "engine" | "origin">): string {
  const place = engine.code.locate(origin.stack ?? "");
  return place ? `${operator} at ${place}` : operator;
}

export function captureOrigin(): { readonly stack?: string } {
  const origin = {};
  Error.captureStackTrace(origin, captureOrigin);
  return origin;
}

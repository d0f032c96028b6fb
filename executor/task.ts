import { randomUUID } from "node:crypto";
import type { Restored, TaskCode } from "../closure/job-code.ts";
import { copier, decodeValue, encodeValue } from "../codec/codec.ts";
import { CAN_COMPRESS } from "../codec/frames.ts";
import type { ObjectStore } from "../io/stores/object-store.ts";
import type { TaskContext } from "../io/task-context.ts";
import type { Code, TaskDescription } from "../plan/task/description.ts";
import type { StoredOutput, Tally } from "../plan/task/outcome.ts";
import type { Workspace } from "./memory/workspace.ts";
import type { PartitionCache } from "./partition-cache.ts";
import { keeping } from "./pipeline/keeping.ts";

/** Thrown by a step that has all the records that it needs. */
export const STOP = Symbol("stop");

/** Which partition an operator is computing, and for which cache. */
export interface Place {
  readonly partition: number;
  readonly cacheKey?: string;
}

export interface TaskParts {
  readonly description: TaskDescription;
  readonly blobs: ReadonlyMap<string, Uint8Array>;
  readonly code: TaskCode;
  readonly store: ObjectStore;
  readonly cache: PartitionCache;
  readonly workspace: Workspace;
  readonly counters: Map<string, number>;
}

/** The state of one execution of a task. */
export class Task {
  readonly description: TaskDescription;
  readonly store: ObjectStore;
  readonly cache: PartitionCache;
  readonly workspace: Workspace;
  readonly cached = new Map<string, StoredOutput>();
  awaitedCallbacks = false;
  mayReuseRecords = false;
  private readonly parts: TaskParts;
  private readonly restored: { readonly key: string; readonly cacheKey?: string; readonly copy: Restored }[] = [];
  /** One invocation can run twice, so each execution names its own objects. The random start also spreads S3's load. */
  private readonly executionId = randomUUID().replace(/-.*-/, "");
  private objects = 0;

  constructor(parts: TaskParts) {
    this.parts = parts;
    this.description = parts.description;
    this.store = parts.store;
    this.cache = parts.cache;
    this.workspace = parts.workspace;
  }

  get root(): Place {
    return { partition: this.description.flows[0].partition };
  }

  /** Compression pays over a network, and not on a local disk. */
  get compresses(): boolean {
    return CAN_COMPRESS && this.description.run.scratchFolder.startsWith("s3:");
  }

  newUri(kind: string): string {
    return `${this.description.run.scratchFolder}/${this.executionId}-${this.objects++}.${kind}`;
  }

  restore(code: Code, { partition, cacheKey }: Place, site = ""): Restored {
    const copy = this.parts.code.restore(code.hash, site);
    this.restored.push({ key: `${code.owner} ${partition}`, cacheKey, copy });
    return copy;
  }

  decodeBlob(hash: string): unknown {
    return decodeValue(this.parts.blobs.get(hash)!, this.parts.code.classes);
  }

  contextAt({ partition }: Place): TaskContext {
    const { counters, code } = this.parts;
    return {
      partition,
      mayReuseRecords: () => this.mayReuseRecords,
      keeping: (sink) => keeping(sink, this, code.classes),
      store: this.store,
      memoryBudget: this.workspace.budget,
      copier: (value) => copier(value, code.classes),
      count: (name, amount) => void counters.set(name, (counters.get(name) ?? 0) + amount),
      defer: (cleanUp) => void this.workspace.defer(cleanUp),
      stop() {
        throw STOP;
      },
    };
  }

  tallies(): Tally[] {
    return this.restored.flatMap(({ key, cacheKey, copy }) => {
      const amounts = copy.tallies();
      return amounts.size === 0 ? [] : [{ key, cacheKey, amounts: encodeValue(amounts, this.parts.code.classes) }];
    });
  }
}

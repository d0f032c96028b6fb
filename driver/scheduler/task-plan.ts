import type { Closure, Blob } from "../../closure/job-code.ts";
import type { Block, Code, Flow, Output, Source } from "../../plan/task/description.ts";
import type { RDD } from "../../rdd/rdd.ts";
import type { Place } from "./ledger.ts";
import type { Need } from "./stage.ts";

/** One block from each of a run of tasks. */
export interface ShuffleRead extends Need {
  readonly block: number;
}

/** What one task will do, and what it rests on. */
export class TaskPlan {
  output!: Output;
  readonly flows: Flow[] = [];
  readonly blobs = new Map<string, Blob>();
  readonly ambient = new Set<string>();
  /** Each read's `blocks` is part of a flow. It is filled at the last moment, since a wide shuffle has millions. */
  readonly reads: (ShuffleRead & { readonly blocks: Block[] })[] = [];
  readonly cachesRead: Place[] = [];
  readonly cachesFilled: Place[] = [];

  send(blob: Blob): string {
    this.blobs.set(blob.hash, blob);
    return blob.hash;
  }

  install(ambient: readonly Blob[]): void {
    for (const blob of ambient) this.ambient.add(this.send(blob));
  }

  /** `role` tells apart the closures of one RDD. */
  code(closure: Closure, rdd: RDD<unknown>, role = ""): Code {
    for (const attachment of closure.attachments) this.send(attachment);
    return { hash: this.send(closure.blob), owner: rdd.node.fingerprint + role };
  }

  read(read: ShuffleRead): Source {
    const blocks: Block[] = [];
    this.reads.push({ ...read, blocks });
    return { kind: "shuffle", blocks };
  }
}

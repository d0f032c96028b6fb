/** All that one attempt at one partition needs, as plain data. Closures appear as the hashes of their blobs. */
export interface TaskDescription {
  readonly attemptId: string;
  readonly run: RunSettings;
  /** Small blobs travel here. The others are in the run's blob folder. */
  readonly blobs: readonly { readonly hash: string; readonly bytes?: Uint8Array }[];
  readonly ambient: readonly string[];
  /** The first flow feeds the output. Flat, so that a long lineage needs no deep recursion to send. */
  readonly flows: readonly Flow[];
  readonly output: Output;
}

export interface RunSettings {
  readonly runId: string;
  /** Differs between runs, even those with one id. */
  readonly seed: string;
  readonly codeHash: string;
  readonly codeUri: string;
  readonly blobFolder: string;
  readonly scratchFolder: string;
  /** For `TZ`, in a worker that serves many runs. */
  readonly timeZone?: string;
  /** Overrides the share of memory that operators fill before they spill, in bytes. */
  readonly spillAfter?: number;
}

/** A source and the record-by-record steps after it, which run as one loop. */
export interface Flow {
  readonly partition: number;
  readonly source: Source;
  readonly steps: readonly Step[];
}

/** A closure, and the RDD under whose name its accumulator updates are counted. */
export interface Code {
  readonly hash: string;
  readonly owner: string;
}

/** `inputs` are indexes into the task's flows. */
export type Source =
  | { readonly kind: "records"; readonly blob: string }
  | { readonly kind: "split"; readonly reader: Code; readonly split: Uint8Array }
  | { readonly kind: "shuffle"; readonly blocks: readonly Block[] }
  | { readonly kind: "cached"; readonly block: Block }
  | { readonly kind: "cache"; readonly key: string; readonly inputs: readonly number[] }
  | ({ readonly inputs: readonly number[] } & Operation<Code>);

/** What can be done with whole partitions. RDDs and tasks differ only in how they hold a closure. */
export type Operation<C> =
  | { readonly kind: "concat" }
  | { readonly kind: "partitions"; readonly code: C }
  | { readonly kind: "combine"; readonly code: C }
  | { readonly kind: "cogroup" }
  | { readonly kind: "join"; readonly keepLeft: boolean; readonly keepRight: boolean }
  | { readonly kind: "sort"; readonly ascending: boolean; readonly dropsKeys?: boolean };

export type StepKind = "map" | "filter" | "flatMap" | "transduce";

export interface Step {
  readonly kind: StepKind;
  readonly code: Code;
  readonly pace?: Pace;
}

/** How an asynchronous callback is called within one task. */
export interface Pace {
  readonly concurrency: number;
  readonly intervalMs: number;
}

/** What a `combine` operation's closure gives when it is called with the task. */
export interface Folding<V = unknown, C = unknown> {
  create(value: V): C;
  merge(combined: C, value: V): C;
}

export interface Block {
  readonly uri: string;
  readonly start: number;
  readonly end: number;
}

export type Output =
  | { readonly kind: "result"; readonly inlineBytes: number; readonly maxBytes: number }
  | ShuffleOutput
  | { readonly kind: "regroup"; readonly firstPartition: number; readonly partitions: number };

export interface ShuffleOutput {
  readonly kind: "shuffle";
  readonly partitions: number;
  /** How many neighbouring partitions share a block: more than one if a combining level follows. */
  readonly partitionsPerBlock: number;
  readonly routing: Routing;
  readonly combine?: Code;
}

/** How a key finds its partition. `bounds` is a blob of keys in ascending order. */
export type Routing =
  | { readonly kind: "hash" }
  | { readonly kind: "range"; readonly bounds: string; readonly ascending: boolean }
  | { readonly kind: "custom"; readonly code: Code };

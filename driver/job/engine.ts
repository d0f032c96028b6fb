import { AsyncLocalStorage } from "node:async_hooks";
import { Accumulator } from "../../closure/accumulator.ts";
import { digestOf } from "../../closure/blob.ts";
import type { DriverCode } from "../../closure/job-code.ts";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import { InputError, OutputError } from "../../common/errors.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import type { Tally } from "../../plan/task/outcome.ts";
import type { Action, Engine, RoundOptions } from "../../rdd/engine.ts";
import { captureOrigin, labelOf } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";
import { ignore } from "../promises.ts";
import type { RunRequest } from "../run/request.ts";
import type { Rounds } from "../scheduler/rounds.ts";
import { AwaitedCalls } from "./awaited.ts";
import type { Replay } from "./replay.ts";
import { measureLineage, prepareLineage } from "./resolve.ts";

/** A call of `remember` that is being computed. A later driver skips all that happens inside it. */
interface Scope {
  readonly name: string;
  readonly outer?: Scope;
  /** What actions inside it added to accumulators. */
  readonly tallies: Tally[];
}

/** Stands in for each action before it starts, if it gives a promise. */
export type Interceptor = (operator: string, rdd: RDD<unknown>, action: Action) => Promise<never> | undefined;

export interface EngineParts {
  readonly request: RunRequest;
  readonly code: DriverCode;
  readonly store: ObjectStore;
  readonly replay: Replay;
  readonly rounds: Rounds;
  /** The folder of each save that is under way, by its tag. */
  readonly saves: Map<string, string>;
  /** Stores `saves` in the run's status, for whoever ends the run. */
  storeSaves(): Promise<void>;
  readonly intercept?: Interceptor;
}

const digest = (text: string): string => digestOf(text).slice(0, 20);

/** An error about files arises far from the job's own code, so it gets the stack of the action's call too. */
function traced(error: unknown, origin: { readonly stack?: string }): unknown {
  if (error instanceof InputError || error instanceof OutputError) error.stack += origin.stack!.replace(/^.*/, "");
  return error;
}

/** What a job's RDDs run on: it names things alike on every replay, and turns actions into journalled rounds. */
export class DriverEngine implements Engine {
  readonly code: DriverCode;
  readonly store: ObjectStore;
  readonly parallelism: number;
  readonly calls = new AwaitedCalls();
  private readonly parts: EngineParts;
  private readonly occurrences = new Map<string, number>();
  private readonly accumulators = new Map<number, { add(amount: never): void }>();
  private readonly scopes = new AsyncLocalStorage<Scope>();
  private readonly computing = new Set<Promise<unknown>>();

  constructor(parts: EngineParts) {
    this.parts = parts;
    this.code = parts.code;
    this.store = parts.store;
    this.parallelism = parts.request.parallelism;
  }

  fingerprint(signature: string): string {
    const hash = digest(`${this.scopes.getStore()?.name ?? ""}\n${signature}`);
    const occurrence = this.occurrences.get(hash) ?? 0;
    this.occurrences.set(hash, occurrence + 1);
    return `${hash}.${occurrence}`;
  }

  newSeed(): number {
    return parseInt(this.uniqueName("seed").slice(0, 8), 16);
  }

  accumulator<T>(zero: T, merge?: (a: T, b: T) => T): Accumulator<T> {
    const id = parseInt(digest(this.fingerprint("accumulator")).slice(0, 12), 16);
    const accumulator = new Accumulator(id, zero, merge);
    this.accumulators.set(id, accumulator);
    return accumulator;
  }

  async remember<T>(name: string, compute: () => T | Promise<T>): Promise<T> {
    const scope: Scope = { name, outer: this.scopes.getStore(), tallies: [] };
    const origin = captureOrigin();
    const bytes = await this.parts.replay.step({
      key: name,
      label: () => labelOf({ operator: name.replace(/ ?\b[\da-f]{20}\b\S* ?/g, ""), engine: this, origin }),
      isNested: scope.outer !== undefined,
      run: async () => {
        const computing = this.scopes.run(scope, async () => encodeValue(await compute(), this.code.classes));
        this.computing.add(computing);
        const result = await computing.finally(() => {
          this.computing.delete(computing);
          // On Node 20 and 22, every promise in the process is slower while scopes are being followed.
          if (this.computing.size === 0) this.scopes.disable();
        });
        return { result, kept: { bytes: result, tallies: scope.tallies } };
      },
      recall: (kept) => (this.add(kept.tallies), kept.bytes),
    });
    // The first driver gets a copy too, so that it sees what later ones will.
    return decodeValue(bytes, this.code.classes) as T;
  }

  act<R>(operator: string, rdd: RDD<unknown>, body: (action: Action) => Promise<R>): Promise<R> {
    const origin = captureOrigin();
    const label = (): string => labelOf({ operator, engine: this, origin });
    const counted = new Set<string>();
    const id = this.uniqueName(`${operator} ${rdd.node.fingerprint}`);
    const action: Action = {
      id,
      measure: (target) => measureLineage(target, action),
      prepare: (target) => prepareLineage(target, action),
      run: (target, options = {}) => this.round(action, target, options, label, counted),
      drafting: (folder, tag, write) => this.drafting(folder, tag, write),
      remember: (name, compute) => this.remember(`${id} ${operator} (${name})`, compute),
    };
    const work = async (): Promise<R> => this.parts.intercept?.(operator, rdd, action) ?? body(action);
    return this.calls.watch(
      work().catch((error: unknown) => Promise.reject(traced(error, origin))),
      label,
    );
  }

  uncache(rdd: RDD<unknown>): void {
    this.parts.rounds.uncache(rdd);
  }

  checkpoint(rdd: RDD<unknown>): void {
    this.parts.rounds.checkpoint(rdd);
  }

  /** Resolves once the driver-side work that is under way, such as publishing a save, has ended. */
  quiet(): Promise<void> {
    return Promise.allSettled(this.computing).then(ignore);
  }

  close(): void {
    this.scopes.disable();
  }

  private uniqueName(signature: string): string {
    return digest(`${this.parts.request.seed} ${this.fingerprint(signature)}`);
  }

  private async drafting(folder: string, tag: string, write: () => Promise<void>): Promise<void> {
    const { saves, storeSaves } = this.parts;
    saves.set(tag, folder);
    await storeSaves();
    let isSaved = false;
    try {
      await write();
      isSaved = true;
    } finally {
      // Finds the drafts of attempts that died. They are invisible, so failing to drop them need not fail the save.
      // A save that failed may still hold its folder, so it stays listed.
      await this.store.discardAll(folder, tag).then(() => isSaved && saves.delete(tag), ignore);
    }
  }

  /** `counted` holds the tallies that the action's earlier rounds have added. */
  private async round<T>(
    action: Action,
    rdd: RDD<T>,
    options: RoundOptions<T>,
    label: () => string,
    counted: Set<string>,
  ): Promise<T[][]> {
    await action.prepare(rdd);
    const key = this.fingerprint(`round ${rdd.node.fingerprint} ${options.partitions}`);
    const round = this.parts.rounds.define(key, rdd, options, label);
    const isNested = this.scopes.getStore() !== undefined;
    const { records, tallies } = await this.parts.replay.step({ key, label, isNested, ...round });
    this.add(tallies.filter((tally) => !counted.has(tally.key) && counted.add(tally.key)));
    return records;
  }

  private add(tallies: readonly Tally[]): void {
    for (const tally of tallies) {
      for (let scope = this.scopes.getStore(); scope; scope = scope.outer) scope.tallies.push(tally);
      for (const [id, amount] of decodeValue(tally.amounts, this.code.classes) as Map<number, never>)
        this.accumulators.get(id)?.add(amount);
    }
  }
}

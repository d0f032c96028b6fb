import { types } from "node:util";
import { copyValue } from "../../codec/codec.ts";
import { KeyMap } from "../../codec/key-map.ts";
import { compareKeys } from "../../codec/keys.ts";
import { asPair } from "../../common/checks.ts";
import { UsageError } from "../../common/errors.ts";
import { check, checkCallback, checkRecordCount } from "../arguments.ts";
import { oneToOne } from "../dependency.ts";
import type { Action } from "../engine.ts";
import type { AsyncLimits } from "../node.ts";
import { act, collect, partitionwise, step, transduce } from "../primitives.ts";
import type { RDD } from "../rdd.ts";
import type { Pair, Partition } from "../types.ts";

/** While no record has turned up, each round reads this many times the partitions read so far. */
const GROWTH = 4;

async function takeFrom<T>(action: Action, rdd: RDD<T>, operator: string, n: number): Promise<T[]> {
  const total = await action.measure(rdd);
  let taken: T[] = [];
  for (let read = 0; read < total && taken.length < n;) {
    const missing = n - taken.length;
    const likelyNeeded = taken.length > 0 ? Math.ceil((missing * read) / taken.length) : Infinity;
    const count = Math.min(total - read, likelyNeeded, Math.max(1, GROWTH * read));
    const heads = transduce<T, T>(rdd, operator, (emit, task) => {
      let left = missing;
      // Each record is encoded as it is emitted, so there is nothing to wait for before stopping.
      return { push: (record) => emit(record) ?? (--left === 0 ? task.stop() : undefined) };
    });
    const partitions = Array.from({ length: count }, (_, i) => read + i);
    taken = taken.concat((await action.run(heads, { partitions })).flat());
    read += count;
  }
  return taken.slice(0, n);
}

function checkEffect(fn: unknown, operator: string): void {
  checkCallback(fn, operator);
  check(!types.isGeneratorFunction(fn), operator, "a function that is no generator, which nothing would run", fn);
}

/** @internal */
export function theOnly<T>(records: readonly T[], operator: string): T {
  if (records.length === 0) throw new UsageError(`${operator} needs at least one record, but the RDD is empty.`);
  return records[0];
}

export class Collecting {
  /** All the records, in the driver's memory. */
  collect<T>(this: RDD<T>): Promise<T[]> {
    return act(this, "collect", (action) => collect(action, this));
  }

  /** The pairs as a `Map` whose keys match by value. Of equal keys, the last one's value stays. */
  collectAsMap<K, V>(this: RDD<Pair<K, V>>): Promise<Map<K, V>> {
    return act(this, "collectAsMap", async (action) => new KeyMap((await collect(action, this)).map(asPair)));
  }

  /** The first `n` records. It reads only as many partitions as it expects to need. */
  take<T>(this: RDD<T>, n: number): Promise<T[]> {
    return act(this, "take", (action) => {
      checkRecordCount(n, "take");
      return takeFrom(action, this, "take", n);
    });
  }

  /** The first record. An empty RDD is an error. */
  first<T>(this: RDD<T>): Promise<T> {
    return act(this, "first", async (action) => theOnly(await takeFrom(action, this, "first", 1), "first"));
  }

  /** Whether there are no records. It stops at the first one. */
  isEmpty(this: RDD<unknown>): Promise<boolean> {
    return act(this, "isEmpty", async (action) => {
      const marks = step(this, "isEmpty", "map", () => null);
      return (await takeFrom(action, marks, "isEmpty", 1)).length === 0;
    });
  }

  /** The values of one key. With a partitioner, it reads one partition. */
  lookup<K, V>(this: RDD<Pair<K, V>>, key: NoInfer<K>): Promise<V[]> {
    return act(this, "lookup", async (action) => {
      const matches = step<Pair<K, V>>(
        this,
        "lookup",
        "filter",
        (pair: unknown) => compareKeys(asPair(pair)[0], key) === 0,
      );
      const sought = copyValue(key, this.node.engine.code.classes);
      await action.prepare(this);
      const partitions = this.partitioner && [this.partitioner.getPartition(sought)];
      return (await action.run(matches.values(), { partitions })).flat();
    });
  }

  /** Gives the records to `for await`, with one partition at a time in the driver's memory. */
  async *toLocalIterator<T>(this: RDD<T>): AsyncGenerator<T, void> {
    const total = await this.getNumPartitions();
    for (let partition = 0; partition < total; partition++)
      yield* (await act(this, "toLocalIterator", (action) => action.run(this, { partitions: [partition] })))[0];
  }

  /** Calls `fn`, which may be async, on each record in its task. A retried task calls it again. */
  foreach<T>(this: RDD<T>, fn: (record: T) => unknown, limits?: AsyncLimits): Promise<void> {
    return act(this, "foreach", async (action) => {
      checkEffect(fn, "foreach");
      const called = step(this, "foreach", "map", fn, { limits, hasSideEffects: true });
      await action.run(step(called, "foreach", "filter", () => false));
    });
  }

  /** Calls `fn`, which may be async, on each partition in its task. A retried task calls it again. */
  foreachPartition<T>(this: RDD<T>, fn: (records: Partition<T>) => unknown): Promise<void> {
    return act(this, "foreachPartition", async (action) => {
      checkEffect(fn, "foreachPartition");
      const definition = { operator: "foreachPartition", dependencies: [oneToOne(this)], hasSideEffects: true };
      await action.run(
        partitionwise<[T], never>(definition, async (_, records) => {
          await fn(records);
          return [];
        }),
      );
    });
  }
}

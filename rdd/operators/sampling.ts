import { KeyMap } from "../../codec/key-map.ts";
import { asPair } from "../../common/checks.ts";
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { pushAll } from "../../common/sink.ts";
import { check, checkFlag, checkRecordCount } from "../arguments.ts";
import { act, collect, countPartitions, transduce } from "../primitives.ts";
import { drawCount, seededRandom } from "../random.ts";
import type { RDD } from "../rdd.ts";
import type { Pair } from "../types.ts";
import { numbering } from "./zipping.ts";

const MAX_COPIES = 1_000_000;

function seedFor(rdd: RDD<unknown>, operator: string, seed: number | undefined): number {
  check(seed === undefined || Number.isFinite(seed), operator, "a number as its seed", seed);
  return seed ?? rdd.node.engine.newSeed();
}

function checkFraction(fraction: number, withReplacement: boolean, operator: string): void {
  checkFlag(withReplacement, operator, "withReplacement");
  const most = withReplacement ? MAX_COPIES : 1;
  check(
    Number.isFinite(fraction) && fraction >= 0 && fraction <= most,
    operator,
    `a fraction from 0 to ${most}`,
    fraction,
  );
}

/** Passes each record on as many times as `copies` says. */
function drawn<T>(
  rdd: RDD<T>,
  operator: string,
  seed: number,
  copies: (random: () => number, record: T) => number,
): RDD<T> {
  return transduce<T, T>(
    rdd,
    operator,
    (emit, task) => {
      const random = seededRandom(seed, task.partition);
      return {
        push(record) {
          const count = copies(random, record);
          return count === 0 ? undefined : count === 1 ? emit(record) : pushAll(new Array<T>(count).fill(record), emit);
        },
      };
    },
    { keepsPartitioner: true },
  );
}

/** `n` positions below `total`, in random order. Without replacement it is a shuffle that stores only what it moved. */
function drawPositions(random: () => number, withReplacement: boolean, n: number, total: number): number[] {
  if (withReplacement) return Array.from({ length: total === 0 ? 0 : n }, () => Math.floor(random() * total));
  const moved = new Map<number, number>();
  return Array.from({ length: Math.min(n, total) }, (_, i) => {
    const pick = i + Math.floor(random() * (total - i));
    const position = moved.get(pick) ?? pick;
    moved.set(pick, moved.get(i) ?? i);
    return position;
  });
}

export class Sampling {
  /** A random sample in which each record appears `fraction` times on average. */
  sample<T>(this: RDD<T>, withReplacement: boolean, fraction: number, seed?: number): RDD<T> {
    checkFraction(fraction, withReplacement, "sample");
    return drawn(this, "sample", seedFor(this, "sample", seed), (random) =>
      drawCount(random, withReplacement, fraction),
    );
  }

  /** Like `sample`, with a fraction for each key. A key that has none is an error. */
  sampleByKey<K, V>(
    this: RDD<Pair<K, V>>,
    withReplacement: boolean,
    fractions: ReadonlyMap<K, number> | Readonly<Record<K & string, number>>,
    seed?: number,
  ): RDD<[K, V]> {
    check(typeof fractions === "object" && fractions, "sampleByKey", "a Map or an object of fractions", fractions);
    const table = new KeyMap<unknown, number>(fractions instanceof Map ? fractions : Object.entries(fractions));
    for (const fraction of table.values()) checkFraction(fraction, withReplacement, "sampleByKey");
    return drawn(this as RDD<[K, V]>, "sampleByKey", seedFor(this, "sampleByKey", seed), (random, pair) => {
      const fraction = table.get(asPair(pair)[0]);
      if (fraction === undefined)
        throw new UsageError(
          `sampleByKey has no fraction for the key ${excerpt(pair[0])}. Keys that are not strings need a Map.`,
        );
      return drawCount(random, withReplacement, fraction);
    });
  }

  /** Deals each record at random to one of several RDDs, in proportion to `weights`. */
  randomSplit<T>(this: RDD<T>, weights: readonly number[], seed?: number): RDD<T>[] {
    const areValid = Array.isArray(weights) && weights.every((weight) => Number.isFinite(weight) && weight >= 0);
    check(areValid && weights.some(Boolean), "randomSplit", "weights of 0 or more, not all 0", weights);
    const sharedSeed = seedFor(this, "randomSplit", seed);
    let total = 0;
    const edges = [0, ...weights.map((weight) => (total += weight))].map((edge) => edge / total);
    return weights.map((_, i) =>
      drawn(this, "randomSplit", sharedSeed, (random) => {
        const point = random();
        return point >= edges[i] && point < edges[i + 1] ? 1 : 0;
      }),
    );
  }

  /** Exactly `n` random records in random order, or all of them if there are fewer and `withReplacement` is false. */
  takeSample<T>(this: RDD<T>, withReplacement: boolean, n: number, seed?: number): Promise<T[]> {
    return act(this, "takeSample", async (action) => {
      checkFlag(withReplacement, "takeSample", "withReplacement");
      checkRecordCount(n, "takeSample");
      const random = seededRandom(seedFor(this, "takeSample", seed), 0);
      const counts = await countPartitions(action, this, "takeSample", true);
      const positions = drawPositions(
        random,
        withReplacement,
        n,
        counts.reduce((sum, count) => sum + count, 0),
      );
      const wanted = new Set(positions);
      const picked = transduce(this, "takeSample", numbering<T>("takeSample", counts)).filter(([, at]) =>
        wanted.has(at),
      );
      const records = new Map((await collect(action, picked)).map(([record, at]) => [at, record]));
      return positions.map((position) => records.get(position) as T);
    });
  }
}

import { shareWithTasks } from "../../closure/shared.ts";
import { check } from "../arguments.ts";
import type { Action } from "../engine.ts";
import { addToSketch, emptySketch, estimate, mergeSketches } from "../hyper-log-log.ts";
import { addToMoments, mergeMoments, noMoments, numberOf, type Stats, statsOf } from "../moments.ts";
import { act, collect, foldPartitions, step } from "../primitives.ts";
import type { RDD } from "../rdd.ts";

const MAX_BUCKETS = 1_000_000;

async function summarise(action: Action, rdd: RDD<number>, operator: string, internal = false): Promise<Stats> {
  const partials = foldPartitions(rdd, operator, noMoments, (moments, record) =>
    addToMoments(moments, numberOf(record, operator)),
  );
  return statsOf((await action.run(partials, { internal })).flat().reduce(mergeMoments, noMoments()));
}

function statistic(rdd: RDD<number>, name: keyof Stats): Promise<number> {
  return act(rdd, name, async (action) => (await summarise(action, rdd, name))[name]);
}

async function evenEdges(action: Action, rdd: RDD<number>, buckets: number): Promise<number[]> {
  check(
    Number.isInteger(buckets) && buckets >= 1 && buckets <= MAX_BUCKETS,
    "histogram",
    `1 to ${MAX_BUCKETS} buckets`,
    buckets,
  );
  const numbers = step<number>(rdd, "histogram", "filter", (record: number) => !Number.isNaN(record));
  const { min, max } = await summarise(action, numbers, "histogram", true);
  check(Number.isFinite(max - min), "histogram", "at least one number and none infinite, or a list of edges", {
    min,
    max,
  });
  if (min === max) return [min, max];
  return [...Array.from({ length: buckets }, (_, i) => min + ((max - min) * i) / buckets), max];
}

/** Counts `value` in the last bucket that starts at or below it, unless it lies outside the edges. */
function addToBuckets(counts: number[], edges: readonly number[], value: number): number[] {
  if (!(value >= edges[0] && value <= edges[counts.length])) return counts;
  let low = 0;
  for (let high = counts.length - 1; low < high;) {
    const middle = (low + high + 1) >>> 1;
    if (edges[middle] <= value) low = middle;
    else high = middle - 1;
  }
  counts[low]++;
  return counts;
}

shareWithTasks({ addToBuckets });

export class Statistics {
  /** Count, sum, mean, extremes and spread, in one pass. */
  stats(this: RDD<number>): Promise<Stats> {
    return act(this, "stats", (action) => summarise(action, this, "stats"));
  }

  /** The sum, which is 0 for an empty RDD. */
  sum(this: RDD<number>): Promise<number> {
    return statistic(this, "sum");
  }

  /** The mean, which is `NaN` for an empty RDD. */
  mean(this: RDD<number>): Promise<number> {
    return statistic(this, "mean");
  }

  /** The variance of the records as a whole population. */
  variance(this: RDD<number>): Promise<number> {
    return statistic(this, "variance");
  }

  /** The standard deviation of the records as a whole population. */
  stdev(this: RDD<number>): Promise<number> {
    return statistic(this, "stdev");
  }

  /** The variance of the records as a sample, which divides by one less than their count. */
  sampleVariance(this: RDD<number>): Promise<number> {
    return statistic(this, "sampleVariance");
  }

  /** The standard deviation of the records as a sample. */
  sampleStdev(this: RDD<number>): Promise<number> {
    return statistic(this, "sampleStdev");
  }

  /** The edges and counts of even buckets, or of those between given edges. Only the last holds its upper edge. */
  histogram(this: RDD<number>, buckets: number | readonly number[]): Promise<[edges: number[], counts: number[]]> {
    return act(this, "histogram", async (action) => {
      if (typeof buckets !== "number") {
        const rise =
          Array.isArray(buckets) &&
          buckets.every((edge, i) => typeof edge === "number" && (i === 0 || edge > buckets[i - 1]));
        check(rise && buckets.length > 1, "histogram", "a bucket count, or two or more rising edges", buckets);
      }
      const edges = typeof buckets === "number" ? await evenEdges(action, this, buckets) : [...buckets];
      const zeros = (): number[] => edges.slice(1).fill(0);
      const partials = foldPartitions(this, "histogram", zeros, (counts, record) =>
        addToBuckets(counts, edges, numberOf(record, "histogram")),
      );
      return [edges, (await collect(action, partials)).reduce((a, b) => a.map((count, i) => count + b[i]), zeros())];
    });
  }

  /** An estimate of the number of distinct records, by HyperLogLog, with no shuffle. The default error is 0.05. */
  countApproxDistinct(this: RDD<unknown>, relativeSD?: number): Promise<number> {
    relativeSD ??= 0.05;
    return act(this, "countApproxDistinct", async (action) => {
      check(
        relativeSD >= 0.001 && relativeSD < 1,
        "countApproxDistinct",
        "an accuracy from 0.001 to below 1",
        relativeSD,
      );
      const sketches = foldPartitions(this, "countApproxDistinct", () => emptySketch(relativeSD), addToSketch);
      return estimate((await collect(action, sketches)).reduce(mergeSketches, emptySketch(relativeSD)));
    });
  }
}

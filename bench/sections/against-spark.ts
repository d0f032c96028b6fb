import { FORMATS, HELD_OUT, type Job, STANDARD, VARIED } from "../job.ts";
import { timeMayfly } from "../mayfly.ts";
import { type Figure, ratioOf, type Section } from "../results.ts";
import type { Settings } from "../settings.ts";
import { timeSpark } from "../spark.ts";
import { bestOf } from "../timing.ts";

interface Floors {
  each(job: Job): number | undefined;
  readonly mean?: number;
}

export const MEAN = "geometric mean";

const geometricMean = (ratios: number[]): number => ratios.reduce((a, b) => a * b) ** (1 / ratios.length);

function againstSpark(subject: string, jobs: readonly Job[], floors: Floors): Section {
  async function measure({ scale, runs, nodes }: Settings): Promise<Figure[]> {
    const figures: Figure[] = [];
    for (const spark of await timeSpark(jobs, scale, runs)) {
      const atLeast = floors.each(spark.job);
      const target = atLeast === undefined ? undefined : { atLeast };
      for (const node of nodes) {
        const [mayfly] = await bestOf(runs, () => timeMayfly(node, spark));
        figures.push({ name: spark.job.name, node: node.name, target, ...ratioOf(spark.seconds, mayfly.seconds) });
      }
    }
    if (floors.mean === undefined) return figures;
    for (const { name: node } of nodes) {
      const ratios = figures.filter((figure) => figure.node === node).map(({ ratio }) => ratio);
      figures.push({ name: MEAN, node, ratio: geometricMean(ratios), target: { atLeast: floors.mean } });
    }
    return figures;
  }
  return { title: `Spark's time over Mayfly's, ${subject}`, measure };
}

export const jobs = againstSpark("on the six standard jobs", Object.values(STANDARD), {
  // The callbacks of k-means alone take about as long as Spark's whole job.
  each: (job) => (job === STANDARD.kmeans ? 0.8 : 1.2),
  mean: 2,
});

const VARIED_FLOORS: Floors = { each: () => 1, mean: 1.5 };

export const varied = againstSpark("on other kinds of records and keys", Object.values(VARIED), VARIED_FLOORS);

export const heldOut = againstSpark("on jobs that it was not tuned on", Object.values(HELD_OUT), VARIED_FLOORS);

export const formats = againstSpark("reading and writing rows", Object.values(FORMATS), {
  each: ({ name }) => (name.startsWith("read") && !name.endsWith("Parquet") ? 1 : undefined),
});

// Explains datasets of random graphs, and collects each at once. Later ones find some of their stages done.
import fc from "fast-check";
import { defineJob } from "mayfly";
import { build, graph } from "./graphs.ts";

export default defineJob(async (sc, { seed, numRuns }) => {
  const stages = [];
  for (const [drawn, order] of fc.sample(fc.tuple(graph, fc.array(fc.nat(8), { maxLength: 2 })), { seed, numRuns })) {
    const datasets = build(sc, drawn);
    for (const index of [...order, 0]) {
      const { rdd } = datasets[index % datasets.length];
      stages.push(...(await rdd.explain()).stages);
      await rdd.collect();
    }
  }
  return stages;
});

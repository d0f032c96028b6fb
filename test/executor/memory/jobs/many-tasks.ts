// Rounds of tasks that spill, stop early and fail, with a look at the worker after each.
import { readdirSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { defineJob } from "mayfly";

async function lookAtWorker() {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  // Buffers are freed after the collection that finds them dead.
  for (let i = 0; i < 3; i++) await new Promise((resolve) => setTimeout(resolve, 10)).then(() => collectGarbage());
  const { heapUsed, external } = process.memoryUsage();
  return { pid: process.pid, bytes: heapUsed + external, openFiles: readdirSync("/dev/fd").length };
}

export default defineJob(async (sc, { rounds, width }) => {
  const looks = [];
  for (let round = 0; round < rounds; round++) {
    const names = Array.from({ length: 500 }, (_, i) => `name ${i} of round ${round}`);
    const pairs = sc.range(0, 60 * width, 1, width).map((i) => [i % 500, names[i % 500]]);
    const joined = pairs.join(pairs.reduceByKey((first) => first, width));
    await joined.mapPartitions((records) => records).count();
    await pairs.groupByKey(1).take(1);
    await joined
      .flatMap(() => null)
      .first()
      .catch(() => {});
    looks.push(await sc.parallelize([round], 1).map(lookAtWorker).first());
  }
  return looks;
});

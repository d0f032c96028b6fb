// Live objects that outgrow a small worker's heap, though they are few.
import { defineJob } from "mayfly";

const ballast = (i) => new Array(2000).fill(i + 0.5);
const append = (list, item) => (list.push(item), list);
const concat = (a, b) => a.concat(b);

export default defineJob(async (sc, { count }) => {
  const numbers = sc.range(0, count, 1, 1);
  const hot = numbers.map((i) => ["the hot key", ballast(i)]);
  const failure = (rdd) => rdd.count().then(String, (error) => error.message);
  return {
    // All the keys come early, so that it is their results that fill the heap.
    combined: await numbers
      .map((i) => [i % 50, i])
      .partitionBy(1)
      .aggregateByKey([], (lists, i) => append(lists, ballast(i)), concat)
      .mapValues((lists) => lists.map((list) => Math.floor(list[1999])))
      .collect(),
    spooled: await numbers
      .map(ballast)
      .mapPartitions(function* (lists) {
        for (const list of lists) yield Math.floor(list[1999]);
      })
      .collect(),
    grouping: await failure(hot.groupByKey(1)),
    cogrouping: await failure(sc.parallelize([["other", 1]]).cogroup(hot, 1)),
    aggregating: await failure(hot.aggregateByKey([], append, concat, 1)),
  };
});

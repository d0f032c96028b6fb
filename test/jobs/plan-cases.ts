// Lineage, stages, and how much an action computes.
import { HashPartitioner } from "mayfly";
import { defineCases } from "../support/check-cases.ts";

const add = (a, b) => a + b;
const same = (x) => x;
const widths = async (rdd) => (await rdd.explain()).stages.map((stage) => stage.partitions);
const links = (rdd, partition) => rdd.dependencies.map((link) => [link.kind, link.parents?.(partition)]);
const repeat = (times, rdd, grow) => Array.from({ length: times }).reduce(grow, rdd);

function lineageCases(sc, pairs) {
  const placed = (n) => pairs().partitionBy(new HashPartitioner(n));
  const keepsPartitioner = (derive) => derive(placed(4)).partitioner?.numPartitions === 4;
  return [
    {
      name: "a transformation runs nothing",
      run: () =>
        pairs()
          .map(() => JSON.parse("{"))
          .sortByKey(true, 5)
          .zipWithIndex()
          .getNumPartitions(),
      is: 5,
    },
    { name: "one-to-one", run: () => links(pairs().filter(same), 2), is: [["one-to-one", [2]]] },
    {
      name: "range",
      run: () => links(pairs(2).union(pairs()), 3),
      is: [
        ["range", []],
        ["range", [1]],
      ],
    },
    { name: "coalesce", run: () => links(pairs(6).coalesce(2), 1), is: [["coalesce", [3, 4, 5]]] },
    {
      name: "cartesian",
      run: () => links(pairs(2).cartesian(pairs()), 5),
      is: [
        ["cartesian", [1]],
        ["cartesian", [2]],
      ],
    },
    {
      name: "a dependency holds its parent",
      run: () => {
        const parent = pairs();
        return parent.groupByKey().dependencies[0].rdd === parent;
      },
      is: true,
    },
    {
      name: "only the side that is not in place moves",
      run: () => links(pairs().join(placed(4)), 0),
      is: [
        ["shuffle", undefined],
        ["one-to-one", [0]],
      ],
    },
    {
      name: "the wider side stays",
      run: () => links(placed(2).join(placed(4)), 0),
      is: [
        ["shuffle", undefined],
        ["one-to-one", [0]],
      ],
    },
    {
      name: "equal partitioners make a join narrow",
      run: () => widths(placed(4).join(placed(4)).groupByKey(4)),
      is: [3, 3, 4],
    },
    {
      name: "a chosen partitioner equals only itself",
      run: () => {
        const [a, b] = [pairs(), pairs()].map((rdd) => rdd.groupByKey().partitioner);
        return [a.equals(a), a.equals(b)];
      },
      is: [true, false],
    },
    {
      name: "steps that leave keys alone keep the partitioner",
      run: () =>
        [
          (r) => r.filter(same),
          (r) => r.mapValues(same),
          (r) => r.flatMapValues(same),
          (r) => r.sample(false, 1),
          (r) => r.mapPartitions(same, true),
          (r) => r.subtractByKey(pairs()),
        ].every(keepsPartitioner),
      is: true,
    },
    {
      name: "other steps drop it",
      run: () =>
        [
          (r) => r.map(same),
          (r) => r.flatMap(same),
          (r) => r.mapPartitions(same),
          (r) => r.coalesce(2),
          (r) => r.distinct(4),
        ].some(keepsPartitioner),
      is: false,
    },
    {
      name: "stages come parents first, and a shared one once",
      async run() {
        const sums = pairs().reduceByKey(add, 4);
        const { stages } = await sums.map(same).join(sums, 2).explain();
        return stages.map(({ id, partitions, parents }) => [id, partitions, parents]);
      },
      is: [
        [0, 3, []],
        [1, 4, [0]],
        [2, 4, [0]],
        [3, 2, [1, 2]],
      ],
    },
    {
      name: "toDebugString has Spark's layout",
      run: async () =>
        (await pairs().setName("pairs").cache().join(pairs(2), 4).keys().toDebugString())
          .replaceAll(/ at \S+/g, "")
          .split("\n"),
      is: ["(4) keys", " |  join", " +-(3) pairs map [cache]", " |  |  range", " +-(2) map", "    |  range"],
    },
    {
      name: "each step of a derived operator names the job's line",
      run: async () =>
        (await pairs().subtract(pairs()).intersection(pairs()).sortBy(same).repartition(2).toDebugString())
          .split("\n")
          .filter((line) => !/plan-cases.ts:\d+/.test(line)),
      is: [],
    },
    {
      name: "parents waits for a listing",
      run: () => links(sc.textFile("unlisted").union(pairs()), 0),
      fails: /depends on a listing/,
    },
    {
      name: "a checkpoint cuts the lineage once an action has stored it",
      async run() {
        const sums = pairs().reduceByKey(add, 2).checkpoint();
        const before = await widths(sums);
        await sums.mapValues(same).count();
        return [before, await widths(sums), sums.dependencies, await sums.lookup(1)];
      },
      is: [[3, 2], [2], [], [81]],
    },
    {
      name: "2,000 maps in a row",
      run: () => repeat(2000, sc.range(0, 1), (rdd) => rdd.map((x) => x + 1)).collect(),
      is: [2000],
    },
    {
      name: "a lineage with 2^40 paths",
      run: () =>
        repeat(40, placed(1), (rdd) => rdd.join(rdd))
          .explain()
          .then(({ stages }) => stages.length),
      is: 2,
    },
  ];
}

function workCases(sc, pairs) {
  /** A case of how many of the 30 records an accumulator counts while `use` runs. */
  const counts = (name, is, use) => ({
    name,
    is,
    async run() {
      const seen = sc.accumulator(0);
      await use(pairs().map((pair) => (seen.add(1), pair)));
      return seen.value;
    },
  });
  const twice = (rdd) => rdd.count().then(() => rdd.count());
  return [
    counts("each action computes afresh", 60, twice),
    counts("a cache is filled once", 30, (rdd) => twice(rdd.cache())),
    counts("persist takes a storage level", 30, (rdd) => twice(rdd.persist("DISK_ONLY"))),
    counts("a checkpoint is filled once", 30, (rdd) => twice(rdd.checkpoint())),
    counts("a cache is lazy", 0, (rdd) => rdd.cache().checkpoint().explain()),
    counts("unpersist drops the cache", 60, (rdd) =>
      rdd
        .cache()
        .count()
        .then(() => rdd.unpersist().count()),
    ),
    counts("shuffle files are reused", 30, (rdd) => twice(rdd.groupByKey())),
    counts("actions side by side share a shuffle", 30, (rdd) => {
      const groups = rdd.groupByKey();
      return Promise.all([groups.count(), groups.collect()]);
    }),
    counts("a partition that is read twice counts once", 30, (rdd) => rdd.union(rdd).count()),
    counts("both sides of a self-join count once", 30, (rdd) => rdd.join(rdd).count()),
    counts("sampling for a sort adds nothing", 30, (rdd) => rdd.sortByKey(true, 2).count()),
    counts("a cache that a sort's sampling fills counts once", 30, (rdd) => twice(rdd.cache().sortByKey(true, 2))),
    counts("a shuffle that a sort's sampling writes counts once", 30, (rdd) =>
      rdd.reduceByKey(add, 2).sortByKey(true, 2).count(),
    ),
    counts("counting for zipWithIndex adds nothing", 30, (rdd) => rdd.zipWithIndex().count()),
    counts("finding a histogram's edges adds nothing", 30, (rdd) => rdd.values().histogram(2)),
    counts("counting for takeSample adds nothing", 30, (rdd) => rdd.takeSample(false, 2)),
    counts("first reads one record", 1, (rdd) => rdd.first()),
    counts("take reads as far as it needs", 12, (rdd) => rdd.take(12)),
    counts("take fills whole partitions of a cache", 30, (rdd) =>
      rdd
        .cache()
        .take(1)
        .then(() => rdd.count()),
    ),
    counts("toLocalIterator reads a partition at a time", 10, (rdd) => rdd.toLocalIterator().next()),
    {
      name: "lookup reads the key's partition alone",
      async run() {
        const opened = sc.accumulator(0);
        const values = await pairs()
          .partitionBy(4)
          .mapPartitions((records) => (opened.add(1), records), true)
          .lookup(4);
        return [values, opened.value];
      },
      is: [[4, 9, 14, 19, 24, 29], 1],
    },
  ];
}

export default defineCases((sc) => {
  const pairs = (n = 3) => sc.range(0, 30, 1, n).map((x) => [x % 5, x]);
  return [...lineageCases(sc, pairs), ...workCases(sc, pairs)];
});

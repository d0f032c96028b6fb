class Point {
  constructor(x) {
    this.x = x;
  }
}

const RECORDS = [
  undefined,
  null,
  -0,
  NaN,
  2n ** 70n,
  "\ud800",
  new Date(5),
  /a/gi,
  new Map([[1, new Set([2])]]),
  Buffer.from("é"),
  Float32Array.of(0.5),
  new Point(1),
  { b: undefined, a: [1] },
];
const concat = (a, b) => [...a, ...b];
const addVectors = (a, b) => a.map((x, i) => x + b[i]);

function* inOneArray(numbers) {
  const row = [0];
  for (const number of numbers) {
    row[0] = number;
    yield row;
  }
}

const upTo = (length) => Array.from({ length }, (_, i) => i);

export const valueCases = (sc, { numbers, one }) => [
  {
    name: "records keep their value through a shuffle and a cache",
    run: () =>
      one(...RECORDS)
        .keyBy(() => 1)
        .groupByKey()
        .values()
        .cache()
        .first(),
    is: RECORDS,
  },
  {
    name: "records keep their value when they serve as keys",
    run: () => one(-0, new Point(1), Buffer.from("a"), 1n).distinct(1).subtract(one(5), 1).collect(),
    is: [-0, new Point(1), Buffer.from("a"), 1n],
  },
  {
    name: "a key keeps the order of its properties",
    run: () => one({ b: 1, a: 2 }, { a: 2, b: 1 }).subtract(one(5)).map(JSON.stringify).collect(),
    is: ['{"b":1,"a":2}', '{"a":2,"b":1}'],
  },
  {
    name: "equal keys",
    run: () =>
      sc
        .parallelize(
          [
            0,
            NaN,
            new Date(1),
            { a: 1, b: [0] },
            Buffer.of(1),
            -0,
            NaN,
            new Date(1),
            { b: [-0], a: 1 },
            Uint8Array.of(1),
          ],
          2,
        )
        .distinct(3)
        .count(),
    is: 5,
  },
  {
    name: "unequal keys",
    run: () =>
      one(1, "1", [1], [[1]], true, new Date(1), null, "null", ["a", "b"], "a,b", {}, [])
        .distinct()
        .count(),
    is: 12,
  },
  {
    name: "null sorts first, and numbers by size",
    run: () =>
      one(10, -Infinity, null, 9, -1.5)
        .sortBy((x) => x)
        .collect(),
    is: [null, -Infinity, -1.5, 9, 10],
  },
  {
    name: "strings sort by code unit",
    run: () =>
      one("\uffff", "😀", "a", "B", "")
        .sortBy((x) => x)
        .collect(),
    is: ["", "B", "a", "😀", "\uffff"],
  },
  {
    name: "arrays sort by element",
    run: () =>
      one([2], [1, 10], [1, 9], [1], [])
        .sortBy((x) => x)
        .collect(),
    is: [[], [1], [1, 9], [1, 10], [2]],
  },
  {
    name: "parallelize copies its items when it is called",
    run: () => {
      const items = [{ n: 1 }];
      const rdd = sc.parallelize(items);
      items[0].n++;
      return rdd.collect();
    },
    is: [{ n: 1 }],
  },
  {
    name: "changing a record changes no cache",
    async run() {
      const cached = one({ n: 1 }).cache();
      const bump = () => cached.map((record) => ++record.n).first();
      return [await bump(), await bump(), await cached.first()];
    },
    is: [2, 2, { n: 1 }],
  },
  {
    name: "a generator's record is collected before the next is made",
    run: () => numbers().mapPartitions(inOneArray).take(3),
    is: [[7], [3], [10]],
  },
  {
    name: "a generator's record is ranked before the next is made",
    run: () => numbers().mapPartitions(inOneArray).top(2),
    is: [[22], [10]],
  },
  {
    name: "a generator's record is reduced before the next is made",
    run: () => numbers().mapPartitions(inOneArray).reduce(addVectors),
    is: [46],
  },
  {
    name: "a generator's record is combined before the next is made",
    run: () =>
      one([1, 2, 3])
        .flatMap(inOneArray)
        .keyBy(([n]) => n % 2)
        .reduceByKey(addVectors, 1)
        .collect(),
    is: [
      [1, [4]],
      [0, [2]],
    ],
  },
  ...Object.entries({
    mapPartitions: (rdd) => rdd.mapPartitions((records) => [...records]),
    glom: (rdd) => rdd.glom().flatMap((records) => records),
    zip: (rdd) => rdd.zip(rdd).values(),
    cartesian: (rdd) => one(0).cartesian(rdd).values(),
    "a filter with concurrency": (rdd) => rdd.filter(async () => true, { concurrency: 3 }),
    combineByKey: (rdd) =>
      rdd
        .keyBy(([n]) => n)
        .combineByKey((first) => first, addVectors, addVectors, 1)
        .values(),
    reduceByKey: (rdd) =>
      rdd
        .keyBy(([n]) => n)
        .reduceByKey(addVectors, 1)
        .values(),
    aggregate: (rdd) => ({ collect: () => rdd.aggregate([], (all, row) => [...all, row], concat) }),
    aggregateByKey: (rdd) =>
      rdd
        .keyBy(() => 0)
        .aggregateByKey([], (all, row) => [...all, row], concat, 1)
        .flatMap(([, all]) => all),
    "an accumulator": (rdd, list = sc.accumulator([], concat)) => ({
      collect: () => rdd.foreach((row) => list.add([row])).then(() => list.value),
    }),
  }).flatMap(([name, hold]) =>
    [0, 20, 190].map((start) => ({
      name: `${name} keeps each state of a record that a generator refills from ${start}`,
      run: () =>
        hold(
          one(upTo(200)).flatMap(function* (items) {
            yield* items.slice(0, start).map((n) => [n]);
            yield* inOneArray(items.slice(start, start + 5));
            yield* items.slice(start + 5).map((n) => [n]);
          }),
        ).collect(),
      is: upTo(200).map((n) => [n]),
    })),
  ),
  {
    name: "a generator's records keep their identity and functions if it changes none",
    run() {
      const [plain, rule] = [{ n: 1 }, { test: () => true }];
      return one(0)
        .flatMap(function* () {
          yield* [plain, rule];
        })
        .mapPartitions(([first, second]) => [first === plain, second.test()])
        .collect();
    },
    is: [true, true],
  },
  {
    name: "a reduction may keep either of a generator's records",
    run: () =>
      one([3, 9, 4])
        .flatMap(inOneArray)
        .reduce((a, b) => (b[0] > a[0] ? b : a)),
    is: [9],
  },
  {
    name: "a refilled record keeps its functions, and the captured and broadcast objects in it",
    run() {
      const [captured, table] = [{ n: 1 }, sc.broadcast([{ n: 2 }])];
      return one([1, 2])
        .flatMap(function* (numbers) {
          const record = { captured, row: table.value[0], twice: (n) => 2 * n };
          for (record.n of numbers) yield record;
        })
        .map(
          async (it) => [await Promise.resolve(it.twice(1)), it.n, it.captured === captured, it.row === table.value[0]],
          {
            concurrency: 2,
          },
        )
        .collect();
    },
    is: [
      [2, 1, true, true],
      [2, 2, true, true],
    ],
  },
];

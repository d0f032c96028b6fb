// Numbers as keys, Parquet's decimals, and saves that add to a Parquet table.
import { HashPartitioner, PreciseDate, PreciseDecimal } from "mayfly";
import { defineCases } from "../support/check-cases.ts";

const add = (a, b) => a + b;
const DIGITS = ["9.5", "10", "10.000000000000000001", "10.000000000000000002"];
const [, , LONG, LONGER] = DIGITS.map((digits) => new PreciseDecimal(digits));

function keyCases(sc) {
  const pairs = (...keys) =>
    sc.parallelize(
      keys.map((key, i) => [key, i]),
      2,
    );
  const sizes = (rdd) => rdd.map(([, values]) => values.length).collect();
  return [
    {
      name: "numbers join bigints, inside tuples and objects too",
      run: () =>
        pairs(1, [2, "a"], { id: 3 }, 2 ** 60, 2 ** 53)
          .join(pairs(1n, [2n, "a"], { id: 3n }, 2n ** 60n, 2n ** 53n + 1n), 3)
          .values()
          .collect(),
      inAnyOrder: [0, 1, 2, 3].map((i) => [i, i]),
    },
    {
      name: "of equal keys, the first one's form stays",
      run: () => pairs(1, 2n, 1n, 2).reduceByKey(add, 3).collect(),
      inAnyOrder: [
        [1, 2],
        [2n, 4],
      ],
    },
    { name: "1 and 1n are one group", run: () => sizes(pairs(1, 1n, "1").groupByKey(3)), inAnyOrder: [2, 1] },
    {
      name: "1 and 1n are not distinct",
      run: () =>
        sc
          .parallelize([1, 1n, [1], [1n]], 2)
          .distinct()
          .count(),
      is: 2,
    },
    { name: "1n subtracts 1", run: () => pairs(1, 2).subtractByKey(pairs(1n)).keys().collect(), is: [2] },
    {
      name: "a sort keeps 1 and 1n in their order",
      run: () => pairs(2n, 1n, 1.5, 1, 2, 1n).sortByKey(true, 3).keys().collect(),
      is: [1n, 1, 1n, 1.5, 2n, 2],
    },
    {
      name: "lookup finds 7n by 7",
      run: () => pairs(7n, 8, 7).partitionBy(new HashPartitioner(5)).lookup(7),
      is: [0, 2],
    },
    {
      name: "a Map of counts matches 1 and 1n, in the driver and in tasks",
      async run() {
        const counts = await pairs(1n, 1, 2).countByKey();
        const inTasks = sc.parallelize([1, 1n, 2n], 1).map((key) => counts.get(key));
        return [counts.get(1), counts.get(2n), ...(await inTasks.collect())];
      },
      is: [2, 1, 2, 2, 1],
    },
  ];
}

function decimalCases(sc, saved) {
  const table = () =>
    saved(
      [3, 0, 2, 1].map((i) => ({ k: DIGITS[i] })),
      { schema: { k: "decimal(38,18)" } },
    );
  const rows = async (options) => sc.parquetFile(await table(), options);
  const column = async (options) => (await rows(options)).map(({ k }) => k);
  const lines = async (rdd, method) => sc.textFile(await saved(rdd, {}, method)).collect();
  return [
    {
      name: "decimals sort by every digit",
      run: async () => (await column()).sortBy((k) => k, true, 2).collect(),
      is: [9.5, 10, LONG, LONGER],
    },
    {
      name: "decimals have extremes",
      async run() {
        const values = await column();
        return [await values.min(), await values.max(), await values.top(2), await values.distinct().count()];
      },
      is: [9.5, LONGER, [LONGER, LONG], 4],
    },
    {
      name: "decimals have statistics",
      async run() {
        const values = await column();
        return [await values.sum(), await values.reduce(add), (await values.stats()).max, await values.histogram(2)];
      },
      is: [
        39.5,
        39.5,
        10,
        [
          [9.5, 9.75, 10],
          [1, 3],
        ],
      ],
    },
    {
      name: "decimals meet bigints and captured decimals",
      async run() {
        const others = sc.parallelize([0], 1).flatMap(() => [10n, LONG, new PreciseDecimal("9.50")]);
        return (await column()).intersection(others).map(String).collect();
      },
      inAnyOrder: DIGITS.slice(0, 3),
    },
    {
      name: "a filter takes a long decimal",
      run: async () => (await column({ filter: { k: { gt: LONG } } })).collect(),
      is: [LONGER],
    },
    {
      name: "decimals are strings on request",
      run: async () => (await column({ decimals: "string" })).takeOrdered(1),
      is: ["10.000000000000000000"],
    },
    {
      name: "a copy to Parquet keeps every digit",
      run: async () => sc.parquetFile(await saved(await rows())).collect(),
      inAnyOrder: [9.5, 10, LONG, LONGER].map((k) => ({ k })),
    },
    {
      name: "JSON keeps every digit",
      run: async () => lines(await rows(), "saveAsJsonFile"),
      inAnyOrder: DIGITS.map((digits) => `{"k":${digits}}`),
    },
    {
      name: "CSV keeps every digit",
      run: async () => (await lines(await rows(), "saveAsCsvFile")).filter((line) => line !== "k"),
      inAnyOrder: DIGITS,
    },
    { name: "text keeps every digit", run: async () => lines(await column(), "saveAsTextFile"), inAnyOrder: DIGITS },
    {
      name: "a long decimal names no folder, from which it would come back rounded",
      run: () => saved([{ k: LONG, v: 1 }], { partitionBy: "k" }),
      fails: /cannot name a folder for the column "k"/,
    },
    {
      name: "a filter finds a float",
      run: async () =>
        sc.parquetFile(await saved([{ x: 0.1 }], { schema: { x: "float" } }), { filter: { x: 0.1 } }).count(),
      is: 1,
    },
    {
      name: "a default save refuses nanoseconds",
      run: () => saved([{ at: new PreciseDate(0, 1) }]),
      fails: /"at" holds nanoseconds.*timestamps: "nanoseconds"/,
    },
    {
      name: "a filter keeps a date's nanoseconds",
      async run() {
        const times = [1, 2].map((nanos) => ({ at: new PreciseDate(0, nanos) }));
        return sc.parquetFile(await saved(times, { timestamps: "nanoseconds" }), { filter: times[1] }).collect();
      },
      is: [{ at: new PreciseDate(0, 2) }],
    },
  ];
}

function tableCases(sc, saved) {
  const BY_DAY = { partitionBy: "day", overwrite: "partitions" };
  const addDay = (path, day, row, options) =>
    sc.parallelize([{ day, ...row }], 1).saveAsParquetFile(path, { ...BY_DAY, ...options });
  const start = (row, options) => saved([{ day: "a", ...row }], { ...BY_DAY, ...options });
  const rowsOf = (path) => sc.parquetFile(path, { partitionColumns: false }).collect();
  /** The rows of a table after a second save. */
  async function after(first, second, { day = "b", ...options } = {}, firstOptions = {}) {
    const path = await start(first, firstOptions);
    await addDay(path, day, second, options);
    return rowsOf(path);
  }
  return [
    {
      name: "a fraction after whole numbers",
      run: () => after({ n: 5 }, { n: 0.5 }),
      fails: /"n".*int64.*0\.5.*table/,
    },
    {
      name: "a nested fraction after whole numbers",
      run: () => after({ s: { l: [5] } }, { s: { l: [0.5] } }),
      fails: /"s.l.element".*int64/,
    },
    { name: "a list after a number", run: () => after({ n: 5 }, { n: [5] }), fails: /"n".*int64/ },
    { name: "a number after only nulls", run: () => after({ n: null }, { n: 5 }), fails: /"n".*string/ },
    { name: "a name in another case", run: () => after({ n: 5 }, { N: 0.5 }), fails: /"N" differs from "n"/ },
    {
      name: "a declared type that is not the table's",
      run: () => after({ n: 5 }, { n: 0.5 }, { schema: { n: "double" } }),
      fails: /"n" has the type int64 in .*day=a.*double/,
    },
    {
      name: "a declared schema that lacks a column",
      run: () => after({ m: 1, n: 5 }, { n: 6 }, { schema: { n: "int64" } }),
      fails: /"m" is in .*day=a.*not in the schema/,
    },
    {
      name: "a declared schema that adds a column",
      run: () => after({ n: 5 }, { n: 6, m: 1 }, { schema: { n: "int64", m: "int8" } }),
      is: [{ n: 5 }, { n: 6, m: 1 }],
    },
    {
      name: "missing columns are null, and new ones are added",
      run: () => after({ m: 1, s: { a: 1 } }, { s: { b: "x" }, n: 2 }),
      is: [
        { m: 1, s: { a: 1 } },
        { m: null, s: { a: null, b: "x" }, n: 2 },
      ],
    },
    {
      name: "a bigint column stays one",
      run: () => after({ id: 1n }, { id: 2 }),
      is: [{ id: 1n }, { id: 2n }],
    },
    {
      name: "a decimal column stays one",
      run: () => after({ n: 1 }, { n: 0.125 }, {}, { schema: { n: "decimal(9,2)" } }),
      fails: /"n".*decimal\(9,2\)/,
    },
    {
      name: "replacing every part frees the type",
      run: () => after({ n: 5 }, { n: 0.5 }, { day: "a" }),
      is: [{ n: 0.5 }],
    },
    {
      name: "replacing every part frees a declared type",
      run: () => after({ n: 5, m: 1 }, { n: 0.5 }, { day: "a", schema: { n: "double" } }),
      is: [{ n: 0.5 }],
    },
    {
      name: "a save straight to a partition's folder",
      run: async () => sc.parallelize([{ n: 0.5 }], 1).saveAsParquetFile(`${await start({ n: 5 })}/day=b`),
      fails: /"n".*int64/,
    },
    {
      name: "a refused save leaves the table as it was",
      async run() {
        const path = await start({ n: 5 });
        await addDay(path, "b", { n: 6 });
        const refused = await addDay(path, "b", { n: 0.5 }, { schema: { n: "double" } }).catch(({ name }) => name);
        return [refused, await rowsOf(path)];
      },
      is: ["OutputError", [{ n: 5 }, { n: 6 }]],
    },
  ];
}

export default defineCases((sc, { base }) => {
  let made = 0;
  async function saved(records, options = {}, method = "saveAsParquetFile") {
    const path = `${base}/${made++}`;
    await (Array.isArray(records) ? sc.parallelize(records, 2) : records)[method](path, options);
    return path;
  }
  return [...keyCases(sc), ...decimalCases(sc, saved), ...tableCases(sc, saved)];
});

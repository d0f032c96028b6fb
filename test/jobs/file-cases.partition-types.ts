import { PreciseDate } from "mayfly";

const VALUES = {
  booleans: [false, true],
  numbers: [12, -0.5, 1e20, 1e21, NaN, Infinity],
  "strings that look like other types": ["7", "007", "false", "2027-01-01", "null", "x._COPYING_"],
  dates: [new Date("2027-01-01"), new Date("2027-01-01T09:30Z"), new PreciseDate("2027-01-01T09:30:00.000000001Z")],
  bigints: [1n, 2n ** 70n],
  "numbers and nulls": [null, 1],
  "only nulls": [null],
};

export function partitionTypeCases(sc, { fresh, folder, put, namesIn }) {
  const rowsOf = (values) => values.map((k, v) => ({ v, k }));
  const save = async (path, values, options, method = "saveAsJsonFile") => {
    const rdd = sc.parallelize(rowsOf(values), 2);
    await rdd[method](path, { partitionBy: "k", overwrite: "partitions", ...options });
    return path;
  };
  const table = (...values) => save(fresh(), values);
  /** As an earlier release or another tool leaves it. */
  const unmarked = (...texts) => folder(Object.fromEntries(texts.map((k) => [`k=${k}/part-00000.json`, `{"v":0}`])));
  const keysIn = async (path, options) => (await sc.jsonFile(path, options).collect()).map(({ k }) => k);
  const adding = async (made, ...values) => keysIn(await save(await made, values));

  return [
    ...[
      ["saveAsJsonFile", "jsonFile"],
      ["saveAsParquetFile", "parquetFile"],
    ].flatMap(([method, read]) =>
      Object.entries(VALUES).map(([name, values]) => ({
        name: `${method} by ${name} gives them back`,
        run: async () => sc[read](await save(fresh(), values, {}, method)).collect(),
        inAnyOrder: rowsOf(values),
      })),
    ),
    {
      name: "each partition column has its own type, whatever its name",
      async run() {
        const [path, partitionBy] = [fresh(), ["a-b.c=é", "_id", "x".repeat(240)]];
        const row = Object.fromEntries(partitionBy.map((name, i) => [name, [1, "1", true][i]]));
        await sc.parallelize([row]).saveAsJsonFile(path, { partitionBy });
        return Object.values(await sc.jsonFile(path).first());
      },
      is: [1, "1", true],
    },
    {
      name: "a part of a table has the table's types",
      async run() {
        const path = await save(await unmarked("1"), [2]);
        const ends = ["k=1", "k=1/part-00000.json", "k=[1]", "*/*.json", "**/*.json"];
        return Promise.all(ends.map((end) => keysIn(`${path}/${end}`)));
      },
      is: [[1], [1], [1], [1], [1]],
    },
    { name: "unmarked folders are strings", run: async () => keysIn(await unmarked("", "1")), is: ["", "1"] },
    { name: "old partitions take the type of new ones", run: () => adding(unmarked("9"), 10), is: [9, 10] },
    { name: "an old partition that is no number", run: () => adding(unmarked("n%2Fa"), 1), fails: /"k".*n\/a/ },
    { name: "an old partition that would lose digits", run: () => adding(unmarked("007"), 8), fails: /"k".*007/ },
    {
      name: "a refused save leaves the table as it was",
      async run() {
        const path = await table(1, 2);
        const message = await save(path, ["2"]).catch((error) => error.message);
        return [/"k".*holds numbers.*strings/.test(message), await keysIn(path), (await namesIn(path)).slice(0, 2)];
      },
      is: [true, [1, 2], ["_SUCCESS", "_TYPE-v1-number-k"]],
    },
    { name: "numbers do not join strings", run: () => adding(table("1"), 2), fails: /"k".*holds strings/ },
    { name: "a number joins bigints", run: () => adding(table(1n), 2), is: [1n, 2n] },
    { name: "a bigint that no number holds", run: () => adding(table(1), 2n ** 53n + 1n), fails: /"k".*9007/ },
    { name: "a save of nulls keeps the type", run: () => adding(table(1), null), is: [1, null] },
    { name: "a save of nothing keeps the type", run: () => adding(table(1)), is: [1] },
    { name: "a table of nulls takes a type", run: () => adding(table(null), true), is: [null, true] },
    { name: "numbers and bigints in one save", run: () => adding(fresh(), 1, 2n ** 70n), is: [1n, 2n ** 70n] },
    { name: "two types in two tasks", run: () => table(7, "x"), fails: /"k".*numbers and strings/ },
    { name: "two types in one folder", run: () => table(7, "7", 7, "7"), fails: /"k".*numbers and strings/ },
    {
      name: "CSV folders are text, of whatever type they were",
      async run() {
        const path = await save(fresh(), [7, "7", 7, "7"], {}, "saveAsCsvFile");
        return (await sc.csvFile(path).collect()).map(({ k }) => k);
      },
      is: ["7", "7", "7", "7"],
    },
    {
      name: "a table that is replaced takes new types",
      run: async () => keysIn(await save(await table(1), ["1"], { overwrite: true })),
      is: ["1"],
    },
    {
      name: "no type outlives its table",
      async run() {
        const path = await table(1);
        await sc.parallelize(["a"], 1).saveAsTextFile(path, { overwrite: "all" });
        return namesIn(path);
      },
      is: ["_SUCCESS", "part-00000"],
    },
    {
      name: "partitionColumns wins over the saved type",
      run: async () => keysIn(await table(1), { partitionColumns: { k: "string" } }),
      is: ["1"],
    },
    {
      name: "another tool adds a folder of the wrong type",
      async run() {
        const path = await table(1);
        await put(`${path}/k=soon/a.json`, "{}");
        return keysIn(path);
      },
      fails: /soon.*"k"/,
    },
    {
      name: "tables of two types",
      run: async () => keysIn([await table(1), await table("a")]),
      fails: /"k" two types/,
    },
    {
      name: "a marker of a later version",
      run: async () => keysIn(await folder({ "_TYPE-v2-number-k-ab": "", "k=1/a": "{}" })),
      fails: /later Mayfly/,
    },
    {
      name: "a save straight to a partition keeps its column's type",
      run: async () => sc.parallelize([{ v: 1 }]).saveAsJsonFile(`${await table(1)}/k=soon`),
      fails: /"k" holds numbers/,
    },
    {
      name: "saves straight to two partitions share their types",
      async run() {
        const path = fresh();
        await save(`${path}/day=a`, [1]);
        await save(`${path}/day=b`, ["x"]);
      },
      fails: /"k".*holds numbers/,
    },
    {
      name: "Parquet with every column in its folders",
      run: () => sc.parallelize([{ k: "a" }]).saveAsParquetFile(fresh(), { partitionBy: "k", schema: { k: "string" } }),
      fails: /a column that is not in partitionBy/,
    },
    { name: "an empty partition value", run: () => table(""), fails: /empty string for "k".*null/ },
    {
      name: "a value that Spark would take for an unfinished copy",
      run: async () => (await namesIn(await table("x._COPYING_"))).at(-1).split("/")[0],
      is: "k=x%2E_COPYING_",
    },
  ];
}

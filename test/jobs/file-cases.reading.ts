import { gzipSync } from "node:zlib";

export function readingCases(sc, { fresh, folder, put, remove }) {
  const lines = Array.from({ length: 40 }, (_, i) => `line ${i}`);
  const afterListing = async (change) => {
    const path = await folder({ "a.txt": "old\n" });
    const rdd = sc.textFile(path);
    await rdd.getNumPartitions();
    await change(path);
    return rdd.collect();
  };
  const table = () =>
    folder({ "year=2026/shop=a%2Fb/1.csv": "n\n1\n", "year=2027/shop=__HIVE_DEFAULT_PARTITION__/2.csv": "n\n2\n" });
  const parquetTable = async () => {
    const path = fresh();
    const rows = [9, 10, 11].flatMap((month) => [1, 2].map((n) => ({ month, n, note: "x" })));
    await sc.parallelize(rows, 1).saveAsParquetFile(path, { partitionBy: "month" });
    return path;
  };

  return [
    {
      name: "odd names are read, markers and empty files are not",
      run: async () =>
        sc
          .textFile(await folder({ "a b": "1\n", "a%20b": "2", "a+b": "3\n", empty: "", _SUCCESS: "{}", ".crc": "x" }))
          .collect(),
      is: ["1", "2", "3"],
    },
    {
      name: "a list of paths keeps its order",
      async run() {
        const path = await folder({ a: "1", "x/2027/b": "2", "y/2027/c": "3", "y/2026/d": "4" });
        return sc.textFile([`${path}/*/2027/`, `${path}/a`]).collect();
      },
      is: ["2", "3", "1"],
    },
    {
      name: "a missing input is named",
      run: () => sc.textFile(`${fresh()}/nowhere.txt`).count(),
      fails: /nowhere\.txt/,
    },
    { name: "allowEmpty", run: () => sc.jsonFile(`${fresh()}/*.json`, { allowEmpty: true }).collect(), is: [] },
    { name: "an empty path is not the working folder", run: () => sc.textFile("").count(), fails: /needs a path/ },
    {
      name: "a misspelt option is refused",
      run: () => sc.textFile(fresh(), { partitons: 2 }).count(),
      fails: /partitons/,
    },
    {
      name: "small files share a partition",
      async run() {
        const rdd = sc.textFile(await folder(Object.fromEntries(lines.map((line, i) => [100 + i, line]))));
        return [await rdd.getNumPartitions(), await rdd.collect()];
      },
      is: [1, lines],
    },
    {
      name: "a count of partitions is met, beside a file that cannot be cut",
      async run() {
        const rdd = sc.textFile(await folder({ a: lines.join("\r\n"), b: gzipSync("z\n") }), 5);
        return [await rdd.getNumPartitions(), await rdd.collect()];
      },
      is: [5, [...lines, "z"]],
    },
    {
      name: "a CSV file is cut between quoted line ends",
      run: async () => sc.csvFile(await folder({ a: `id,note\n${'1,"x\n2,y\n3,z"\n'.repeat(9)}` }), 4).collect(),
      is: Array.from({ length: 9 }, () => ({ id: "1", note: "x\n2,y\n3,z" })),
    },
    {
      name: "withPath",
      async run() {
        const path = await folder({ a: "1\n2", b: "3" });
        return (await sc.jsonFile(path, { withPath: true }).collect()).map(([file, n]) => [file.replace(path, ""), n]);
      },
      is: [
        ["/a", 1],
        ["/a", 2],
        ["/b", 3],
      ],
    },
    {
      name: "whole files, as text and as bytes",
      async run() {
        const path = await folder({ a: "é\r\nb", b: "c" });
        const pairs = [
          ...(await sc.wholeTextFiles(path, 5).collect()),
          ...(await sc.binaryFiles(`${path}/b`).collect()),
        ];
        return pairs.map(([file, content]) => [file.replace(path, ""), content]);
      },
      is: [
        ["/a", "é\r\nb"],
        ["/b", "c"],
        ["/b", Buffer.from("c")],
      ],
    },
    {
      name: "input that is replaced",
      run: () => afterListing((path) => put(`${path}/a.txt`, "new\n")),
      fails: /a\.txt was replaced/,
    },
    {
      name: "input that is deleted",
      run: () => afterListing((path) => remove(`${path}/a.txt`)),
      fails: /a\.txt was deleted/,
    },
    {
      name: "a file that comes later is left out",
      run: () => afterListing((path) => put(`${path}/b.txt`, "new\n")),
      is: ["old"],
    },
    {
      name: "a half-committed folder is refused",
      run: async () => sc.textFile(`${await folder({ _PUBLISHING: "x", "part-00000": "a" })}/part-*`).collect(),
      fails: /only part of its data/,
    },
    {
      name: "folders are columns",
      run: async () => sc.csvFile(await table(), { partitionColumns: { year: "number" } }).collect(),
      is: [
        { n: "1", year: 2026, shop: "a/b" },
        { n: "2", year: 2027, shop: null },
      ],
    },
    {
      name: "CSV types reach the folders' columns",
      run: async () =>
        sc.csvFile(await folder({ "y=1/m=02/a": "m,n\n2,3" }), { types: { y: "number", m: "number" } }).collect(),
      is: [{ m: 2, n: "3", y: 1 }],
    },
    {
      name: "one partition keeps its columns",
      run: async () => sc.csvFile(`${await table()}/year=2026`).collect(),
      is: [{ n: "1", year: "2026", shop: "a/b" }],
    },
    {
      name: "folders need not be columns",
      run: async () => sc.csvFile(await table(), { partitionColumns: false }).collect(),
      is: [{ n: "1" }, { n: "2" }],
    },
    {
      name: "a record that contradicts its folder",
      run: async () => sc.jsonFile(await folder({ "day=1/a": '{"day":2}' })).collect(),
      fails: /its folder says/,
    },
    {
      name: "a Parquet filter leaves folders unopened",
      async run() {
        const path = await parquetTable();
        await put(`${path}/month=1/broken.parquet`, "no Parquet");
        return sc.parquetFile(path, { columns: ["n", "month"], filter: { month: { gt: 9 }, n: 2 } }).collect();
      },
      is: [
        { n: 2, month: 10 },
        { n: 2, month: 11 },
      ],
    },
    {
      name: "Parquet columns that are all folders, or none",
      async run() {
        const path = await parquetTable();
        return Promise.all(
          ["month", "n"].map((name) => sc.parquetFile(path, { columns: [name], filter: { month: 9 } }).collect()),
        );
      },
      is: [
        [{ month: 9 }, { month: 9 }],
        [{ n: 1 }, { n: 2 }],
      ],
    },
  ];
}

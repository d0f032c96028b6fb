const PART = (id) => `part-00000-${id}-108f.c000.json`;
const batch = (...ids) =>
  ["v1", ...ids.map((id) => JSON.stringify({ path: `s3a://moved/k=a%20b/${PART(id)}`, action: "add" }))].join("\n");
const partsOf = (...ids) => Object.fromEntries(ids.map((id) => [`k=a b/${PART(id)}`, id]));

export function passingOverCases(sc, { folder }) {
  const MARKERS = ["_SUCCESS", "._SUCCESS.crc", ".a.jpg.crc", "_started_12", "_committed_12", "x_$folder$"];
  const UNCOMMITTED = ["a.jpg._COPYING_", "_temporary/0/b.jpg", ".spark-staging-1/c.jpg", ".d.inprogress.1f"];
  const photos = () =>
    folder({
      ...Object.fromEntries([...MARKERS, ...UNCOMMITTED].map((name) => [name, "x"])),
      ".notes": "1",
      "_DSC0001.jpg": "2",
      "_raw/a.jpg": "3",
      "empty.jpg": "",
    });
  const whole = async (method, end, partitions) => {
    const path = await photos();
    const pairs = await sc[method](path + end, partitions).collect();
    return pairs.map(([file, content]) => `${file.slice(path.length + 1)}:${content}`);
  };
  const sink = () =>
    folder({
      ...partsOf("a", "b", "c", "d"),
      "_spark_metadata/8": batch("d"),
      "_spark_metadata/9.compact": batch("a"),
      "_spark_metadata/10": batch("b"),
      "_spark_metadata/.11.tmp": batch("c"),
    });

  return [
    ...["binaryFiles", "wholeTextFiles"].flatMap((method) => [
      {
        name: `${method} gives every committed file but the markers`,
        run: () => whole(method, ""),
        is: [".notes:1", "_DSC0001.jpg:2", "_raw/a.jpg:3", "empty.jpg:"],
      },
      { name: `${method} of a glob`, run: () => whole(method, "/*.jpg"), is: ["_DSC0001.jpg:2", "empty.jpg:"] },
      { name: `${method} of only an empty file`, run: () => whole(method, "/empty.jpg", 3), is: ["empty.jpg:"] },
    ]),
    ...["", "/*", "/a*", "/**"].map((end) => ({
      name: `uncommitted files are left out of "${end}"`,
      run: async () => sc.textFile((await folder({ a: "1", "a._COPYING_": "2", "_temporary/a": "3" })) + end).collect(),
      is: ["1"],
    })),
    {
      name: "an uncommitted file that is named outright",
      run: async () => sc.textFile(`${await folder({ "a._COPYING_": "1" })}/a._COPYING_`).collect(),
      is: ["1"],
    },
    {
      name: "an input of only passed-over files says so",
      run: async () => sc.textFile(await folder({ _a: "1" })).collect(),
      fails: /No file matches .*hidden files passed over: 1/,
    },
    ...["", "/k=a b", "/*/*.json"].map((end) => ({
      name: `a stream's output is read by its log as "${end}"`,
      run: async () => sc.textFile((await sink()) + end).collect(),
      is: ["a", "b"],
    })),
    {
      name: "a stream's log with a gap",
      run: async () => sc.textFile(await folder({ ...partsOf("a"), "_spark_metadata/1": batch("a") })).count(),
      fails: /lacks batch 0/,
    },
    {
      name: "a damaged log",
      run: async () => sc.textFile(await folder({ ...partsOf("a"), "_spark_metadata/0": 'v1\n{"pa' })).count(),
      fails: /_spark_metadata\/0 should say/,
    },
    {
      name: "no save goes into a stream's output",
      run: async () => sc.parallelize([1]).saveAsTextFile(await sink(), { overwrite: "all" }),
      fails: /Spark stream/,
    },
    {
      name: "numbers in names are in order",
      async run() {
        const names = ["d2/part.9", "d2/part.10", "d2/part.011", "d10/part.1"];
        return sc.textFile(await folder(Object.fromEntries(names.map((name, i) => [name, `${i}`])))).collect();
      },
      is: ["0", "1", "2", "3"],
    },
  ];
}

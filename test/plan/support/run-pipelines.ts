import { inspect } from "node:util";

const AT_ONCE = 50;
const TEXTS = ["", "1", "a", "b", "b", "z", "é", "\uffff", "😀"];

// Rising, so that row groups have narrow bounds.
const ROWS = Array.from({ length: 18 }, (_, id) => ({
  id,
  n: id === 4 ? NaN : id === 1 ? -0 : id % 7 === 6 ? null : id * 1.25,
  big: 2n ** 60n + BigInt(id >> 1),
  s: id === 9 ? null : TEXTS[id >> 1],
  at: id > 14 ? null : new Date(864e5 * (id >> 1)),
  g: id % 2,
  h: id < 9 ? "1" : "b",
  tags: id % 3 ? ["x", String(id)] : [],
  inner: id % 5 === 4 ? null : { x: id, y: `y${id}`, deep: id % 2 ? { z: -id } : null },
}));

async function tablesIn(sc, base) {
  const save = async (format, name, options, rows = ROWS) => {
    await sc.parallelize(rows, 1)[`saveAs${format}File`](`${base}/${name}`, options);
    return `${base}/${name}`;
  };
  const folders = { partitionBy: ["h", "g"] };
  const flat = ROWS.map(({ id, n, s, g, h }) => ({ id, n: n || null, s, g, h }));
  const mixed = flat.map((row) => ({
    ...row,
    n: row.id % 4 ? row.n : `${row.id}`,
    inner: row.id % 2 ? [1] : { x: 1 },
  }));
  const [plain, partitioned] = [await save("Parquet", "a", { rowGroupRows: 3 }), await save("Parquet", "b", folders)];
  const [json, csv] = [await save("Json", "c", folders, mixed), await save("Csv", "d", folders, flat)];
  return [
    () => sc.parquetFile(plain, 1),
    () => sc.parquetFile(partitioned, 1),
    () => sc.parquetFile(plain, 1),
    () => sc.jsonFile(json, 1),
    () => sc.parquetFile(plain, { partitions: 1, timestamps: "string", columns: ["s", "at", "id", "inner"] }),
    () => sc.csvFile(csv, { partitions: 1, types: { id: "number", n: "number?" } }),
  ];
}

/** The records of each action, or the first error, and what was counted on the way. */
async function outcomeOf(pipeline, rows, other, seen, collect) {
  try {
    const [shared, ...ends] = pipeline(rows, other, seen);
    const results = [];
    for (const end of ends) results.push(await collect(shared, end));
    return inspect([results, seen.value], { depth: null, maxArrayLength: null });
  } catch (error) {
    return `${/Cannot [^(\n]*|\w+ is not [^(\n]*/.exec(error.message)?.[0].trim() ?? error.message.split("\n")[0]}`;
  }
}

/** Runs each pipeline on one of several tables, and a narrow one also on an array of the table's rows. */
export async function runPipelines(sc, base, cases) {
  const tables = await tablesIn(sc, base);
  const arrays = await Promise.all(tables.map((table) => table().collect()));
  const outcomes = [];
  const run = async ([pipeline, isNarrow], i) => {
    const table = (outcomes.length + i) % tables.length;
    const collect = (rdd, end) => rdd.map(end).collect();
    const actual = await outcomeOf(pipeline, tables[table](), tables[0](), sc.accumulator(0), collect);
    if (!isNarrow) return { actual };
    const seen = { value: 0, add: (n) => void (seen.value += n) };
    // Each action computes its records afresh, and a record passes through all steps before the next starts.
    const onArray = (_, end, action = actions++) =>
      structuredClone(arrays[table]).flatMap((row) => {
        const [records, ...ends] = pipeline(asRecords([row]), [], seen);
        return records.items.map((record) => ends[action](record));
      });
    let actions = 0;
    return { actual, onArrays: await outcomeOf(pipeline, asRecords([]), [], seen, onArray) };
  };
  for (let start = 0; start < cases.length; start += AT_ONCE)
    outcomes.push(...(await Promise.all(cases.slice(start, start + AT_ONCE).map(run))));
  return outcomes;
}

const asRecords = (items) => ({
  items,
  map: (fn) => asRecords(items.map((item) => fn(item))),
  filter: (fn) => asRecords(items.filter((item) => fn(item))),
  flatMap: (fn) => asRecords(items.flatMap((item) => fn(item))),
});

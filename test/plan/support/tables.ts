// One small table in each format and layout that the optimiser treats differently.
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

export async function tablesIn(sc, base) {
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

// Compressed files, and CSV whose header shows only across files, from end to end.
import { defineCases } from "../support/check-cases.ts";

/** The lines "one" and "two". */
const PACKED = {
  "a.bz2": "QlpoOTFBWSZTWacUK3cAAALBgAAQAgGEgCAAIYAMAjj1G4u5IpwoSFOKFbuA",
  "a.snappy": "AAAACAAAAAoIHG9uZQp0d28K",
  "a.lz4": "AAAACAAAAAmAb25lCnR3bwo=",
  "a.deflate": "eJzLz0vlKinP5wIADS8CsQ==",
  "framed.lz4": "BCJNGGhACAAAAAAAAABwCAAAgG9uZQp0d28KAAAAAA==",
  "framed.sz": "/wYAAHNOYVBwWQEMAAAx5MzJb25lCnR3bwo=",
};

export default defineCases(async (sc, { base }) => {
  let made = 0;
  const fresh = () => `${base}/${made++}`;
  async function folder(files) {
    const path = fresh();
    const put = ([name, content]) => sc.engine.store.put(`${path}/${name}`, Buffer.from(content));
    await Promise.all(Object.entries(files).map(put));
    return path;
  }
  const csv = async (files, options = {}) => sc.csvFile(await folder(files), options).collect();
  async function saved(rows, options, path = fresh()) {
    await sc.parallelize(rows, rows.length).saveAsCsvFile(path, options);
    return path;
  }
  const ann = { name: "ann", city: "Oslo" };
  const bo = { name: "bo", city: "Rome" };

  return [
    ...Object.entries(PACKED).map(([name, base64]) => ({
      name: `the lines of ${name}`,
      run: async () => sc.textFile(await folder({ [name]: Buffer.from(base64, "base64") })).collect(),
      is: ["one", "two"],
    })),
    {
      name: "compressed CSV, whose top the driver reads too",
      run: () => csv({ "a.bz2": Buffer.from(PACKED["a.bz2"], "base64"), "b.csv": "one\nthree\n" }),
      is: [{ one: "two" }, { one: "three" }],
    },
    {
      name: "parts with no header",
      run: () => csv({ "part-0.csv": "1,ann\n2,bo\n", "part-1.csv": "3,cy\n" }),
      fails: /looks like data.*columns/,
    },
    {
      name: "files of text whose first rows differ",
      run: () => csv({ "a.csv": "ann,Oslo\nbo,Rome\n", "b.csv": "cy,Oslo\ndi,Bern\n" }),
      fails: /a\.csv starts with 'ann,Oslo', which may be no header: .*b\.csv starts with/,
    },
    {
      name: "Spark's only part, all of text",
      run: () => csv({ "part-00000-c000.csv": "ann,Oslo\nbo,Rome\n" }),
      fails: /Spark writes none by default.*header: true/,
    },
    {
      name: "columns settles it",
      run: () => csv({ "part-0.csv": "ann,Oslo\n", "part-1.csv": "bo,Rome\n" }, { columns: ["name", "city"] }),
      is: [ann, bo],
    },
    {
      name: "Spark's parts that share a header",
      run: () => csv({ "part-0.csv": "name,city\n", "part-1.csv": "name,city\nann,Oslo\n" }),
      is: [ann],
    },
    {
      name: "Spark's only part, with a header above numbers",
      run: () => csv({ "part-0.csv": "name,n\nann,1\n" }),
      is: [{ name: "ann", n: "1" }],
    },
    {
      name: "a save of text with no header",
      run: async () => sc.csvFile(await saved([ann, bo], { header: false })).collect(),
      fails: /may be no header/,
    },
    {
      name: "two saves of text with different columns",
      run: async () => sc.csvFile([await saved([ann]), await saved([{ a: "x", b: "y" }])]).collect(),
      is: [ann, { a: "x", b: "y" }],
    },
    {
      name: "stray quotes in a TSV file",
      run: () => csv({ "a.tsv": 'id\tname\n1\t"Al\n2\tBo\n3\t12"\n' }, { partitions: 3 }),
      fails: /line 2: .*quote: false/,
    },
    {
      name: "nulls in one column",
      run: () => csv({ "a.csv": "n\n1\n\n3\n" }, { types: { n: "number?" }, partitions: 3 }),
      is: [{ n: 1 }, { n: null }, { n: 3 }],
    },
    {
      name: "rows of units and totals are left out",
      run: () =>
        csv({ "a.csv": "shop,n\n,kg\nTotalEnergies,1\nTotal,1\n" }, { skipUnitsRow: true, skipTotalRow: true }),
      is: [{ shop: "TotalEnergies", n: "1" }],
    },
    {
      name: "a long array is the first of two records",
      run: async () => sc.jsonFile(await folder({ "a.json": `[${"1,".repeat(600_000)}1]\n[2]\n` }), 2).count(),
      is: 2,
    },
  ];
});

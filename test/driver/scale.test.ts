import { describe, expect, test } from "vitest";
import { encodeValue } from "../../codec/codec.ts";
import { isTaskRead } from "./support/jobs.ts";
import { Cloud } from "./support/cloud.ts";

const putsTo = (cloud, part) => cloud.calls.filter(({ method, uri }) => method === "put" && uri.includes(part));
const stagesOf = async (cloud) => (await cloud.report()).stages.map(({ kind, tasks }) => `${tasks} ${kind}`);

test("empty blocks and empty outputs cost no request", async () => {
  const cloud = new Cloud();
  const { result } = await cloud.run(
    `return sc.range(0, 30, 1, 30).filter((n) => n < 3).keyBy(() => 0).groupByKey(30).collect();`,
  );
  expect(result).toEqual([[0, [0, 1, 2]]]);
  expect([putsTo(cloud, ".shuffle").length, cloud.calls.filter(isTaskRead(".shuffle")).length]).toEqual([3, 3]);
  expect(cloud.calls.filter(({ method }) => method === "list")).toEqual([]);
});

test("a large closure or broadcast is stored once a run, across actions and drivers, and fetched once a worker", async () => {
  const cloud = new Cloud({ slots: 1 });
  const { result } = await cloud.run(`
    const table = sc.broadcast("b".repeat(200_000));
    const text = "c".repeat(100_000);
    const lengths = sc.range(0, 10, 1, 10).map(() => table.value.length + text.length);
    await lengths.count();
    await globalThis.cloud.killFirstDriver();
    return lengths.map((length) => length - table.value.length).sum();`);
  expect(result).toBe(1_000_000);
  expect(putsTo(cloud, "/blobs/")).toHaveLength(2);
  expect(cloud.calls.filter(({ method, uri }) => method === "get" && uri.includes("/blobs/"))).toHaveLength(2);
  for (const { description } of cloud.fleet.launches) expect(encodeValue(description).length).toBeLessThan(10_000);
});

describe("a merge stage", () => {
  test("comes into a wide shuffle by itself, and saves most of its reads", async () => {
    const cloud = new Cloud({ slots: 8 });
    const { result } = await cloud.run(`
      const groups = await sc.range(0, 90_000, 1, 200).keyBy((n) => n % 450).groupByKey(200).collect();
      return [groups.length, groups.every(([key, all]) => all.length === 200 && all.every((n, i) => n === key + 450 * i))];`);
    expect(result).toEqual([450, true]);
    expect(await stagesOf(cloud)).toEqual(["200 map", "225 merge", "200 result"]);
    expect(cloud.calls.filter(isTaskRead(".shuffle")).length).toBeLessThanOrEqual(2 * 200 * 15);
  });

  test("changes neither the records nor their order", async () => {
    const job = `
      const results = [];
      for (const [mappers, reducers] of [[1, 1], [1, 7], [7, 1], [5, 11], [11, 5]]) {
        const pairs = sc.range(0, 500, 1, mappers).keyBy((n) => (n * n) % 37);
        const sums = pairs.reduceByKey((a, b) => a + b, reducers);
        for (const rdd of [pairs.sortByKey(false, reducers), pairs.partitionBy(reducers), pairs.join(sums)])
          results.push(await rdd.glom().collect());
      }
      return results;`;
    const direct = await new Cloud().run(job);
    const cloud = new Cloud({ tuning: { alwaysMerge: true } });
    expect(direct.result.map((partitions) => partitions.flat().length)).toEqual(Array(15).fill(500));
    expect((await cloud.run(job)).result).toEqual(direct.result);
    expect(await stagesOf(cloud)).toContainEqual(expect.stringContaining("merge"));
  });
});

test.for([
  { bytes: 1e6, files: 1, least: 1, most: 1 },
  { bytes: 1e6, files: 50, least: 1, most: 2 },
  { bytes: 1e12, files: 1000, least: 6500, most: 9000 },
  { bytes: 1e12, files: 1, least: 6500, most: 9000 },
])("default widths follow from $bytes bytes in $files files", async ({ bytes, files, least, most }) => {
  const cloud = new Cloud({ parallelism: 64 });
  for (let file = 0; file < files; file++) cloud.store.plant(`s3://data/in/${file}.txt`, { size: bytes / files });
  const { result } = await cloud.run(`
    const lines = sc.textFile("s3://data/in");
    return Promise.all([lines, lines.distinct(), lines.sortBy(String)].map((rdd) => rdd.getNumPartitions()));`);
  expect(result.filter((width) => width >= least && width <= most)).toEqual([result[0], result[1], result[2]]);
  expect(cloud.fleet.launches).toEqual([]);
});

test("round 50 of a loop sends and journals no more than round 10", async () => {
  const cloud = new Cloud({ taskMs: () => 10 });
  await cloud.run(`
    const { notes, fleet, store, paths } = globalThis.cloud;
    let ranks = sc.range(0, 9, 1, 2).map((n) => [n, 1]);
    for (let round = 0; round <= 50; round++) {
      ranks = ranks.map(([id, rank]) => [(id + 1) % 9, rank]).reduceByKey((a, b) => a + b, 2).cache();
      await ranks.count();
      notes.push([fleet.launches.length, store.urisIn(paths.journal).reduce((sum, uri) => sum + store.objects.get(uri).size, 0)]);
    }`);
  const costOf = (round) => {
    const [[firstLaunch, bytesBefore], [lastLaunch, bytes]] = cloud.notes.slice(round - 1);
    const descriptions = cloud.fleet.launches.slice(firstLaunch, lastLaunch).map(({ description }) => description);
    return { tasks: descriptions.length, sent: encodeValue(descriptions).length, journalled: bytes - bytesBefore };
  };
  for (const figure of ["tasks", "sent", "journalled"])
    expect(costOf(50)[figure]).toBeLessThan(1.1 * costOf(10)[figure]);
});

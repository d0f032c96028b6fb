import { beforeAll, expect, test } from "vitest";
import { run } from "../../support/run.ts";

// At 16 KB each, these are more than the worker's whole heap.
const COUNT = 6000;
const numbers = Array.from({ length: COUNT }, (_, i) => i);

let result, summary;
beforeAll(async () => {
  const options = { workers: 1, taskMemory: 192, onReport: (report) => (summary = report.summary) };
  result = await run("test/executor/memory/jobs/outgrowing.ts", { count: COUNT }, options);
});

test("results that outgrow the heap are combined on disk, in order", () => {
  expect(result.combined).toEqual(numbers.slice(0, 50).map((key) => [key, numbers.filter((i) => i % 50 === key)]));
  expect(summary.spilledBytes).toBeGreaterThan(0);
});

test("a partition that outgrows the heap reaches its callback, in order", () => {
  expect(result.spooled).toEqual(numbers);
});

test.each(["grouping", "cogrouping", "aggregating"])("%s more than fits names the key and the remedy", (name) => {
  expect(result[name]).toMatch(/'the hot key' do not fit.*reduceByKey.*raise the task memory/);
});

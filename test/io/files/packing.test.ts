import fc from "fast-check";
import { expect, test } from "vitest";
import { GB, KB, MB } from "../../../common/units.ts";
import { packingByBytes, packingByCount } from "../../../io/files/packing.ts";

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const files = (count, size) => Array(count).fill(size);

/** The bytes in each partition. */
function partitionsOf(sizes, layout) {
  const pieces = sizes.flatMap((size) => files(layout.piecesOf(size), size / layout.piecesOf(size)));
  let next = 0;
  return layout.pack(pieces).map((length) => sum(pieces.slice(next, (next += length))));
}

test.each([
  ["1 MB on AWS", files(1, MB), 64, 1, 1],
  ["200 MB on a laptop", files(1, 200 * MB), 8, 8, 8],
  ["1 GB on AWS", files(1, GB), 64, 64, 64],
  ["10,000 small files on AWS", files(10_000, KB), 64, 32, 64],
  ["10,000 small files on a laptop", files(10_000, KB), 2, 2, 6],
  ["1 TB in one file", files(1, 1024 * GB), 64, 7000, 8200],
  ["1 TB in files of 128 MB", files(8192, 128 * MB), 64, 8192, 8192],
  ["nothing", [], 64, 0, 0],
])("%s makes a fitting number of partitions", (_, sizes, parallelism, least, most) => {
  const { length } = partitionsOf(sizes, packingByBytes(sizes, parallelism));
  expect(length).toBeGreaterThanOrEqual(least);
  expect(length).toBeLessThanOrEqual(most);
});

const someSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 100 }), fc.integer({ min: 1, max: GB })), {
  minLength: 1,
  maxLength: 40,
});

test("by default, every byte is in a partition of bounded size", () => {
  const property = fc.property(someSizes, fc.integer({ min: 1, max: 100 }), (sizes, parallelism) => {
    const partitions = partitionsOf(sizes, packingByBytes(sizes, parallelism));
    expect(sum(partitions)).toBeCloseTo(sum(sizes), 1);
    expect(Math.max(...partitions)).toBeLessThan(160 * MB);
  });
  fc.assert(property, { seed: 1 });
});

test("a count is met exactly, if there are as many bytes", () => {
  const property = fc.property(someSizes, fc.integer({ min: 1, max: 100 }), (sizes, count) => {
    const partitions = partitionsOf(sizes, packingByCount(sizes, count));
    expect(partitions).toHaveLength(Math.min(count, sum(sizes)));
    expect(sum(partitions)).toBeCloseTo(sum(sizes), 1);
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

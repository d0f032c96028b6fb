import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";

export function evenEdges({ min, max }: { readonly min: number; readonly max: number }, buckets: number): number[] {
  if (!Number.isFinite(max - min))
    throw new UsageError(
      `histogram needs at least one number and none infinite, or a list of edges, but got ${excerpt({ min, max })}.`,
    );
  if (min === max) return [min, max];
  return [...Array.from({ length: buckets }, (_, i) => min + ((max - min) * i) / buckets), max];
}

export const emptyBuckets = (edges: readonly number[]): number[] => edges.slice(1).fill(0);

/** Counts `value` in the last bucket that starts at or below it, unless it lies outside the edges. */
export function addToBuckets(counts: number[], edges: readonly number[], value: number): void {
  if (!(value >= edges[0] && value <= edges[counts.length])) return;
  let low = 0;
  for (let high = counts.length - 1; low < high;) {
    const middle = (low + high + 1) >>> 1;
    if (edges[middle] <= value) low = middle;
    else high = middle - 1;
  }
  counts[low]++;
}

/** A summary of numbers. With none, all but `count` and `sum` are `NaN` or infinite. */
export interface Stats {
  readonly count: number;
  readonly sum: number;
  readonly mean: number;
  readonly min: number;
  readonly max: number;
  readonly variance: number;
  readonly stdev: number;
  readonly sampleVariance: number;
  readonly sampleStdev: number;
}

/** Squares are summed about a running mean (Welford), so that large numbers do not cancel. */
export interface Moments {
  count: number;
  sum: number;
  mean: number;
  squares: number;
  min: number;
  max: number;
}

export function noMoments(): Moments {
  return { count: 0, sum: 0, mean: 0, squares: 0, min: Infinity, max: -Infinity };
}

export function mergeMoments(into: Moments, other: Moments): Moments {
  if (other.count === 0) return into;
  const count = into.count + other.count;
  const gap = other.mean - into.mean;
  into.squares += other.squares + (gap * into.count * other.count * gap) / count;
  into.mean += (gap * other.count) / count;
  into.count = count;
  into.sum += other.sum;
  into.min = Math.min(into.min, other.min);
  into.max = Math.max(into.max, other.max);
  return into;
}

export function addToMoments(into: Moments, value: number): Moments {
  return mergeMoments(into, { count: 1, sum: value, mean: value, squares: 0, min: value, max: value });
}

export function statsOf({ count, sum, squares, min, max }: Moments): Stats {
  const variance = squares / count;
  const sampleVariance = count > 1 ? squares / (count - 1) : NaN;
  const [stdev, sampleStdev] = [variance, sampleVariance].map(Math.sqrt);
  return { count, sum, mean: sum / count, min, max, variance, stdev, sampleVariance, sampleStdev };
}

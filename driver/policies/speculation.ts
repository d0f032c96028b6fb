const MIN_SHARE_FINISHED = 0.5;
const TIMES_THE_MEDIAN = 3;
/** Below this, a slow task is more likely a cold start than a straggler. */
const MIN_AGE_MS = 5000;

/** The age at which an attempt gets a speculative one beside it, given how long its stage's finished tasks took. */
export function stragglerAge(durations: readonly number[], unfinished: number): number {
  if (durations.length === 0 || durations.length < MIN_SHARE_FINISHED * (durations.length + unfinished))
    return Infinity;
  const median = Float64Array.from(durations).sort()[durations.length >> 1];
  return Math.max(MIN_AGE_MS, TIMES_THE_MEDIAN * median);
}

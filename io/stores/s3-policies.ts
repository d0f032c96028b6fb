import { MB } from "../../common/units.ts";

export interface S3Timing {
  /** The longest pause before the first retry. It doubles with each. */
  readonly retryMs: number;
  /** How long a body that is wanted may bring nothing. */
  readonly stallMs: number;
  /** No first byte counts as slow before this. */
  readonly slowFirstByteMs: number;
}

export const S3_TIMING: S3Timing = { retryMs: 100, stallMs: 5000, slowFirstByteMs: 200 };
export const MAX_ATTEMPTS = 7;
export const MAX_PUT_SIZE = 5000 * MB;
export const MAX_KEYS_PER_DELETE = 1000;

/** The pause after `failures` failed attempts, for a `random` from 0 to 1. */
export const retryDelay = (failures: number, timing: S3Timing, random: number): number =>
  (timing.retryMs * 2 ** (failures - 1) * (1 + random)) / 2;

/** Parts start small, so that the upload starts early, and grow, as each is billed. 10,000 of them hold 312 GB. */
export const partSize = (index: number): number => Math.min(8 * MB * 2 ** index, 32 * MB);

const SLOW_FACTOR = 4;
const NEWEST_WEIGHT = 0.1;
const REPEATS_PER_READ = 0.1;
const MAX_SAVED_REPEATS = 4;

/** Decides when a read that has no first byte yet is sent a second time. S3's slow replies are mostly bad luck. */
export class RepeatPolicy {
  readonly #floorMs: number;
  #usualMs: number;
  #allowance = MAX_SAVED_REPEATS;

  constructor(floorMs: number) {
    this.#floorMs = floorMs;
    // The first reads also have to connect.
    this.#usualMs = floorMs;
  }

  /** When a read that starts at `now` becomes slow. */
  slowAt(now: number): number {
    return now + Math.max(this.#floorMs, SLOW_FACTOR * this.#usualMs);
  }

  /** Takes one repeat from the allowance, which keeps a store that is slow for everyone from getting double the load. */
  mayRepeat(): boolean {
    if (this.#allowance < 1) return false;
    this.#allowance--;
    return true;
  }

  answered(startedAt: number, now: number): void {
    const tookMs = Math.min(now, this.slowAt(startedAt)) - startedAt;
    this.#usualMs += NEWEST_WEIGHT * (tookMs - this.#usualMs);
    this.#allowance = Math.min(MAX_SAVED_REPEATS, this.#allowance + REPEATS_PER_READ);
  }
}

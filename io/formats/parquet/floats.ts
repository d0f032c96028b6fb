// Floats of 32 and 16 bits, which hold 0.1 as the nearest value that they have.

/** Nine digits tell any two floats apart. */
const DIGIT_COUNTS = [6, 7, 8, 9, 5, 4, 3, 2, 1];

/** Whether `number` is `float` to as many digits as it has: 0.1 is, but 0.123456789 is not. */
export const printsAs = (float: number, number: number): boolean =>
  DIGIT_COUNTS.some((digits) => Number(float.toPrecision(digits)) === number);

/** The nearest float of 16 bits, within their range. Node 20 has no `Math.f16round`. */
export function roundToHalf(number: number): number {
  const step = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(number))), -14) - 10);
  return Math.round(number / step) * step;
}

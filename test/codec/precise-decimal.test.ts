import { inspect } from "node:util";
import { expect, test } from "vitest";
import { PreciseDecimal } from "../../codec/precise-decimal.ts";
import { UsageError } from "../../common/errors.ts";

const DIGITS = "10.500000000000000002";
const long = new PreciseDecimal(DIGITS);

test("arithmetic and comparisons see the nearest number", () => {
  expect([long + 1, long * 2, -long, Math.floor(long), long.toFixed(2)]).toEqual([11.5, 21, -10.5, 10, "10.50"]);
  expect([long > 9, long < 100, long > 10n, long < 11n, long > new PreciseDecimal("9.1")]).not.toContain(false);
});

test("text has every digit", () => {
  expect([String(long), `${long}`, inspect(long), JSON.parse(JSON.stringify(long))]).toEqual(Array(4).fill(DIGITS));
});

test.each([
  ["+001.500", "1.5"],
  ["-0.00", "0"],
  ["100.0", "100"],
  ["1.5e3", "1500"],
  [1e-7, "0.0000001"],
  [-20n, "-20"],
  [long, DIGITS],
])("%o has the digits %s", (value, digits) => expect(new PreciseDecimal(value).digits).toBe(digits));

test.each(["", "abc", "0x10", NaN, Infinity, null])("%o is refused", (value) =>
  expect(() => new PreciseDecimal(value)).toThrow(UsageError),
);

import { inspect } from "node:util";
import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";
import { type Digits, excessOver, formatDigits, parseDigits } from "./decimal-digits.ts";

/**
 * A decimal with more digits than a number holds. Arithmetic, `<` and `>` see the nearest number. Keys, sorts, saves
 * and `String` see every digit.
 */
export class PreciseDecimal extends Number {
  /** The exact value, with no exponent and no zeros at the end of its fraction. */
  readonly digits: string;

  constructor(value: string | number | bigint | PreciseDecimal) {
    const text = String(value);
    super(text);
    const digits = PLAIN.test(text) ? text : plainText(text);
    if (digits === undefined)
      throw new UsageError(`A PreciseDecimal needs digits such as "-12.5", not ${excerpt(value)}.`);
    this.digits = digits;
  }

  override toString(radix = 10): string {
    return radix === 10 ? this.digits : super.toString(radix);
  }

  /** A string, since a number would lose digits. */
  toJSON(): string {
    return this.digits;
  }

  /** @internal */
  [inspect.custom](): string {
    return this.digits;
  }
}

/** A fraction that is already spelt as `digits` spells it. */
const PLAIN = /^-?(0|[1-9]\d{0,399})\.\d{0,399}[1-9]$/;

function plainText(text: string): string | undefined {
  const digits = parseDigits(text);
  return digits && trimmed(digits);
}

const trimmed = (digits: Digits): string =>
  digits.scale === 0 ? formatDigits(digits) : formatDigits(digits).replace(/\.?0*$/, "");

/** A plain number wherever one is exact. */
export function decimalOf(digits: Digits): number | PreciseDecimal {
  const text = trimmed(digits);
  const number = Number(text);
  const size = Math.abs(number);
  // Outside this range, a number's text has an exponent or is rounded.
  const isExact =
    size >= 1e-6 && size <= Number.MAX_SAFE_INTEGER
      ? String(number) === text
      : size < Infinity && excessOver(number, digits).unscaled === 0n && printsExactly(number);
  return isExact ? number : new PreciseDecimal(text);
}

/** 2^60 does not: its text, which is what a save would write, ends in 000. */
const printsExactly = (number: number): boolean => excessOver(number, parseDigits(String(number))!).unscaled === 0n;

import { parseDigits, unscaledAt } from "../../../codec/decimal-digits.ts";
import { PreciseDecimal } from "../../../codec/precise-decimal.ts";
import { floorDivide } from "./time.ts";

/** The powers of ten that a number holds exactly. */
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** Multiplies by 10^scale and rounds down. A number stands for the digits that it prints as. */
export function parseDecimal(value: unknown, scale: number): { unscaled: bigint; isExact: boolean } | undefined {
  const hasDigits = ["string", "number", "bigint"].includes(typeof value) || value instanceof PreciseDecimal;
  const digits = hasDigits ? parseDigits(String(value)) : undefined;
  if (!digits) return undefined;
  if (digits.scale <= scale) return { unscaled: unscaledAt(digits, scale), isExact: true };
  const factor = 10n ** BigInt(digits.scale - scale);
  return { unscaled: floorDivide(digits.unscaled, factor), isExact: digits.unscaled % factor === 0n };
}

// Decimals as integers with a scale, and how they relate to numbers.

/** The value `unscaled / 10 ** scale`. The scale is never negative. */
export interface Digits {
  readonly unscaled: bigint;
  readonly scale: number;
}

const DECIMAL = /^([+-]?\d{1,400})(?:\.(\d{1,400}))?(?:e([+-]?\d{1,3}))?$/i;

/** Every decimal of up to 15 digits prints as itself once it is a number. */
export const SHORT_DECIMAL_LIMIT = 1e15;

export function parseDigits(text: string): Digits | undefined {
  const parts = DECIMAL.exec(text);
  if (!parts) return undefined;
  const [, whole, fraction = "", exponent = "0"] = parts;
  const digits = { unscaled: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
  return digits.scale >= 0 ? digits : { unscaled: unscaledAt(digits, 0), scale: 0 };
}

/** With as many decimals as the scale. */
export function formatDigits({ unscaled, scale }: Digits): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, "0");
  return `${unscaled < 0 ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** `scale` must be at least that of the digits. */
export const unscaledAt = (digits: Digits, scale: number): bigint =>
  scale === digits.scale ? digits.unscaled : digits.unscaled * 10n ** BigInt(scale - digits.scale);

/**
 * By how much the digits exceed a finite number. A number with a fraction stands for the digits that it prints as, so
 * 0.1 is a tenth. A whole one stands for its exact value, as it does beside a bigint.
 */
export function excessOver(number: number, digits: Digits): Digits {
  const own = Number.isInteger(number) ? { unscaled: BigInt(number), scale: 0 } : parseDigits(String(number))!;
  const scale = Math.max(own.scale, digits.scale);
  return { unscaled: unscaledAt(digits, scale) - unscaledAt(own, scale), scale };
}

import { plainDecimal } from "../../io/formats/text/plain-decimal.ts";

const native = { Number, parseFloat, parseInt };

const quickly = (value: unknown): number => (typeof value === "string" ? plainDecimal(value) : NaN);

export const { parseFloat: fastParseFloat, parseInt: fastParseInt } = {
  parseFloat(text: string): number {
    const value = quickly(text);
    return value === value ? value : native.parseFloat(text);
  },

  parseInt(text: string, radix: number | undefined): number {
    const value = radix === undefined || radix === 10 ? quickly(text) : NaN;
    return value === value ? Math.trunc(value) : native.parseInt(text, radix);
  },
};

export function FastNumber(...args: unknown[]): unknown {
  if (new.target) return Reflect.construct(native.Number, args, new.target);
  if (args.length === 0) return 0;
  const value = quickly(args[0]);
  return value === value ? value : native.Number(args[0]);
}

Object.defineProperties(FastNumber, Object.getOwnPropertyDescriptors(native.Number) as PropertyDescriptorMap);

import { inspect } from "node:util";
import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";

export const MAX_DATE_MILLIS = 8.64e15;
const NANOS_PER_MILLI = 1e6;

/** A `Date` that also holds the digits below a millisecond. `<`, `>`, keys and saves all take them into account. */
export class PreciseDate extends Date {
  /** The nanoseconds past `getTime()`, from 0 to 999,999. Whatever sets the milliseconds clears them. */
  readonly nanos: number;

  /** `time` is as for `new Date`. Libraries copy a date through its constructor, so a copy keeps its nanoseconds. */
  constructor(time: number | string | Date, nanos = nanosOf(time)) {
    super(time);
    if (!(Number.isInteger(nanos) && nanos >= 0 && nanos < NANOS_PER_MILLI))
      throw new UsageError(`A PreciseDate's nanos must be a whole number from 0 to 999,999, not ${excerpt(nanos)}.`);
    this.nanos = nanos;
  }

  /** With 3, 6 or 9 decimals: as few as are exact. */
  override toISOString(): string {
    const digits = String(this.nanos).padStart(6, "0");
    return `${super.toISOString().slice(0, -1)}${digits.replace(/(000)+$/, "")}Z`;
  }

  /** @internal */
  [inspect.custom](): string {
    return this.toJSON() ?? "Invalid Date";
  }
}

/** The nanoseconds that a date or an ISO string has past its milliseconds. */
export function nanosOf(time: unknown): number {
  if (typeof time !== "string") return time instanceof PreciseDate ? time.nanos : 0;
  return Number((/:\d\d\.\d{3}(\d{1,6})/.exec(time)?.[1] ?? "").padEnd(6, "0"));
}

/** A plain `Date` wherever one is exact. */
export const dateAt = (millis: number, nanos: number): Date =>
  nanos === 0 ? new Date(millis) : new PreciseDate(millis, nanos);

function override(name: PropertyKey, value: (this: PreciseDate, ...args: never[]) => unknown): void {
  Object.defineProperty(PreciseDate.prototype, name, { value, writable: true, configurable: true });
}

// After `setUTCHours(0, 0, 0, 0)`, a date must be midnight. Each count is that of the arguments up to the milliseconds.
const MILLISECOND_SETTERS = {
  setTime: 1,
  setMilliseconds: 1,
  setUTCMilliseconds: 1,
  setSeconds: 2,
  setUTCSeconds: 2,
  setMinutes: 3,
  setUTCMinutes: 3,
  setHours: 4,
  setUTCHours: 4,
};

for (const [name, count] of Object.entries(MILLISECOND_SETTERS)) {
  override(name, function (...args: number[]) {
    if (args.length >= count) Object.assign(this, { nanos: 0 });
    return Reflect.apply(Reflect.get(Date.prototype, name), this, args);
  });
}

/** U+2000 to U+2009 are ten spaces in a row, and so can stand for digits. */
const ZERO_SPACE = 0x2000;

function asSpaces(value: number, digits: number): string {
  const codes = new Array<number>(digits);
  for (let i = digits - 1, rest = value; i >= 0; i--, rest = Math.floor(rest / 10)) codes[i] = ZERO_SPACE + (rest % 10);
  return String.fromCharCode(...codes);
}

/**
 * What `<`, `>` and `-` see. No number will do, since today's are 244 ns apart, and a bigint would not share a plain
 * Date's unit. So it is a string: the exact time, spelt in spaces, then the nearest number inside its millisecond.
 * Two such strings compare by their spaces. Beside anything else, a string is read as a number, which skips spaces.
 */
override(Symbol.toPrimitive, function (hint: string) {
  const millis = this.getTime();
  if (hint !== "number" || Number.isNaN(millis)) return Date.prototype[Symbol.toPrimitive].call(this, hint);
  const exact =
    millis < 0 ? asSpaces(0, 1) + asSpaces(millis + MAX_DATE_MILLIS, 16) : asSpaces(1, 1) + asSpaces(millis, 16);
  const margin = Math.min(Math.abs(millis) * Number.EPSILON, 0.5);
  const fraction = this.nanos && Math.min(Math.max(this.nanos / NANOS_PER_MILLI, margin), 1 - margin);
  return exact + asSpaces(this.nanos, 6) + (millis + fraction);
});

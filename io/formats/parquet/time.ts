// Times as nanoseconds since 1970 or since midnight, and as ISO 8601 text.
import { nanosOf } from "../../../codec/precise-date.ts";

export const NANOS_PER = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n, DAYS: 86_400_000_000_000n };
export const MILLIS_PER_DAY = 86_400_000;
/** An INT96 timestamp counts days as astronomers do. */
export const JULIAN_DAY_OF_1970 = 2_440_588n;

/** The calendar repeats every 400 years, which lets a Date do the arithmetic for years beyond its range. */
const ERA_YEARS = 400;
const ERA_NANOS = 146_097n * NANOS_PER.DAYS;

const TIME = /^([01]\d|2[0-4]):([0-5]\d):([0-5]\d)(?:\.(\d{1,9}))?$/;
const INSTANT = /^(\d{4}|[+-]\d{6,9})-(\d\d)-(\d\d)(?:T([\d:.]+)Z)?$/;

export function floorDivide(value: bigint, divisor: bigint): bigint {
  return value / divisor - (value % divisor < 0n ? 1n : 0n);
}

const padded = (value: number, digits: number): string => String(value).padStart(digits, "0");

/** Gives 0, 3, 6 or 9 decimals: as few as are exact, but no fewer than `minDecimals`. */
export function formatTime(nanos: number, minDecimals = 0): string {
  const seconds = Math.floor(nanos / 1e9);
  const clock = `${padded(Math.floor(seconds / 3600), 2)}:${padded(Math.floor(seconds / 60) % 60, 2)}:${padded(seconds % 60, 2)}`;
  const fraction = nanos - seconds * 1e9;
  const decimals = Math.max(minDecimals, fraction % 1e3 ? 9 : fraction % 1e6 ? 6 : fraction ? 3 : 0);
  return decimals ? `${clock}.${padded(fraction / 10 ** (9 - decimals), decimals)}` : clock;
}

export function formatInstant(nanos: bigint): string {
  const eras = floorDivide(nanos, ERA_NANOS);
  const inEra = nanos - eras * ERA_NANOS;
  const day = new Date(Number(inEra / NANOS_PER.DAYS) * MILLIS_PER_DAY);
  const year = day.getUTCFullYear() + Number(eras) * ERA_YEARS;
  const yearText = year >= 0 && year <= 9999 ? padded(year, 4) : (year < 0 ? "-" : "+") + padded(Math.abs(year), 6);
  const time = formatTime(Number(inEra % NANOS_PER.DAYS), 9);
  return `${yearText}-${padded(day.getUTCMonth() + 1, 2)}-${padded(day.getUTCDate(), 2)}T${time}Z`;
}

export function parseTime(value: unknown): bigint | undefined {
  const parts = typeof value === "string" && TIME.exec(value);
  if (!parts) return undefined;
  const [, hours, minutes, seconds, fraction = ""] = parts;
  const nanos = BigInt((+hours * 3600 + +minutes * 60 + +seconds) * 1e9 + +fraction.padEnd(9, "0"));
  return nanos <= NANOS_PER.DAYS ? nanos : undefined;
}

/** Takes a Date, "2027-01-31" or "2027-01-31T12:00:00.123456789Z". */
export function parseInstant(value: unknown): bigint | undefined {
  if (value instanceof Date) {
    const millis = value.getTime();
    return Number.isNaN(millis) ? undefined : BigInt(millis) * NANOS_PER.MILLIS + BigInt(nanosOf(value));
  }
  const parts = typeof value === "string" && INSTANT.exec(value);
  if (!parts) return undefined;
  const [, year, month, day, clock = "00:00:00"] = parts;
  const eras = Math.floor((+year - 2000) / ERA_YEARS);
  const date = new Date(Date.UTC(+year - eras * ERA_YEARS, +month - 1, +day));
  const time = parseTime(clock);
  if (time === undefined || date.getUTCMonth() !== +month - 1) return undefined;
  return BigInt(eras) * ERA_NANOS + BigInt(+date) * NANOS_PER.MILLIS + time;
}

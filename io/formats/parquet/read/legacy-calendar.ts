// Spark before 3.0, Spark in its legacy mode and Hive count days before 15 October 1582 in the Julian calendar. Such a
// value is read as the Gregorian date of the same name, which is what its writer was given, and what Spark reads.
import { floorDivide, NANOS_PER } from "../time.ts";

/** Which of a file's values are in the legacy calendar. */
export interface Calendar {
  readonly hasLegacyDates: boolean;
  readonly hasLegacyTimestamps: boolean;
  readonly hasLegacyInt96: boolean;
  /** Whether the footer says that the writer's time zone was UTC. */
  readonly isUtc: boolean;
}

/** Before this, Spark's two modes also give time zones different offsets. From here on they agree everywhere. */
export const NANOS_AT_1900 = -25_567n * NANOS_PER.DAYS;

const FIRST_GREGORIAN_DAY = -141_427;
/** 1 March of the year 0 in the Julian calendar. Years that start in March end with their leap day. */
const JULIAN_EPOCH_DAY = -719_470;
const DAYS_IN_FOUR_YEARS = 1461;
const UTC = /^(Z|(Etc\/)?(UTC|UCT|GMT|Zulu|Universal)|(UTC|GMT)?[+-]00(:?00)?)$/;

/** `notes` are the footer's keys and values. */
export function calendarOf(notes: ReadonlyMap<string, string>): Calendar {
  const version = notes.get("org.apache.spark.version");
  const isLegacy = (firstGregorianVersion: string, key: string): boolean =>
    version !== undefined &&
    (version.localeCompare(firstGregorianVersion, "en", { numeric: true }) < 0 || notes.has(key));
  const hasLegacyTimestamps = isLegacy("3.0", "org.apache.spark.legacyDateTime");
  return {
    hasLegacyDates: hasLegacyTimestamps || notes.get("writer.date.proleptic") === "false",
    hasLegacyTimestamps,
    hasLegacyInt96: isLegacy("3.1", "org.apache.spark.legacyINT96"),
    isUtc: UTC.test(notes.get("org.apache.spark.timeZone") ?? ""),
  };
}

/** A leap day that only the Julian calendar has becomes 1 March. */
export function gregorianDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return day;
  const year = Math.floor((4 * (day - JULIAN_EPOCH_DAY) + 3) / DAYS_IN_FOUR_YEARS);
  const droppedLeapDays = Math.floor(year / 100) - Math.floor(year / 400);
  return day + 2 - droppedLeapDays;
}

export function gregorianNanos(nanos: bigint): bigint {
  const day = Number(floorDivide(nanos, NANOS_PER.DAYS));
  return nanos + BigInt(gregorianDay(day) - day) * NANOS_PER.DAYS;
}

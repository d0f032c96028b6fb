import { inspect } from "node:util";

const MAX_LENGTH = 80;

/** A value as one short line. Errors reach logs, so this is all of a record that they may hold. */
export function excerpt(value: unknown): string {
  const text = inspect(value, {
    depth: 2,
    breakLength: Infinity,
    compact: true,
    maxArrayLength: 8,
    maxStringLength: MAX_LENGTH,
  }).split("\n")[0];
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH - 1)}…` : text;
}

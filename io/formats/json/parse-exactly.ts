import { randomUUID } from "node:crypto";

/** 2^53 has 16 digits. Spelled out, the pattern lets V8 leap through the text. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
/** Digits after a quote or a point are passed over, being a string or a fraction. */
const LONG_DIGITS = /(?:^|[\s:,[-])\d{16}/;
const NOT_FINITE = /NaN|Infinity/;

/** Strings are matched so that what is in them is left alone. */
const stringOr = (word: string): RegExp =>
  new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?|(?<![\w.+-])(?:${word})(?=\s*(?:[,\]}]|$))`, "g");
const LONG_INTEGER = String.raw`-?[1-9]\d{15,}`;
const STRING_OR_LONG_INTEGER = stringOr(LONG_INTEGER);
const STRING_OR_ODD_NUMBER = stringOr(`${LONG_INTEGER}|NaN|-?Infinity`);

let marker: string | undefined;

/** Like `JSON.parse`, but an integer that a `number` cannot hold exactly becomes a `bigint`. */
export function parseExactly(json: string): unknown {
  if (!SIXTEEN_DIGITS.test(json) || !LONG_DIGITS.test(json)) return JSON.parse(json);
  return parseMarking(json, STRING_OR_LONG_INTEGER);
}

/** Also takes `NaN` and `Infinity`, which JSON lacks, but which Python and DuckDB write. */
export function parseLeniently(json: string): unknown {
  return NOT_FINITE.test(json) ? parseMarking(json, STRING_OR_ODD_NUMBER) : parseExactly(json);
}

/** Node 20 gives a reviver no source text, so such numbers pass through as strings that no data can imitate. */
function parseMarking(json: string, tokens: RegExp): unknown {
  const prefix = (marker ??= randomUUID());
  const marked = json.replace(tokens, (token) =>
    token.startsWith('"') || Number.isSafeInteger(Number(token)) ? token : `"${prefix}${token}"`,
  );
  try {
    return unmark(JSON.parse(marked), prefix);
  } catch (error) {
    // Lets the message quote the text as it is in the file.
    JSON.parse(json);
    throw error;
  }
}

const numberOf = (token: string): number | bigint => (NOT_FINITE.test(token) ? Number(token) : BigInt(token));

function unmark(value: unknown, prefix: string): unknown {
  if (typeof value === "string") return value.startsWith(prefix) ? numberOf(value.slice(prefix.length)) : value;
  if (typeof value !== "object" || value === null) return value;
  const members = value as Record<string, unknown>;
  for (const key of Object.keys(members)) members[key] = unmark(members[key], prefix);
  return value;
}

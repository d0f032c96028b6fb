import { MB } from "../../../common/units.ts";
import { LineEnds } from "../text/lines.ts";
import { sniff } from "../text/read-records.ts";
import { Malformed, MAX_RECORD_LENGTH } from "../text/record-parser.ts";
import type { TextSource } from "../text/text-source.ts";
import { checkJsonReadOptions, type JsonReadOptions } from "./options.ts";
import { isContainer, isFirstValueFollowed, skipSpace, UNFINISHED, valueEnd } from "./value-end.ts";

/**
 * Values that each lie within a line, values that may span lines, or the items of an array. A long array is too much
 * to hold while looking for its end: it is the file's array if nothing follows it, and otherwise the first record.
 */
export type JsonLayout = "lines" | "values" | "array" | "long array";

type Sniffed = ReturnType<typeof sniff<JsonLayout>>;

const LINES_NAME = /\.(jsonl|ndjson)(\.\w+)?$/i;
/** A saved part may well hold a single record that is an array. */
const PART_NAME = /(^|[/\\])part-\d+[^/\\]*\.jsonl[.\w]*$/;

export function sniffLayout(source: TextSource, options: JsonReadOptions): Sniffed {
  checkJsonReadOptions(options);
  return sniff(source, (head, isAll) => findLayout(source.file.uri, head, isAll, options));
}

/** Like `sniffLayout`, but settles a long array, by a first pass over it. */
export async function settleLayout(source: TextSource, options: JsonReadOptions): Sniffed {
  const { answer, chunks } = await sniffLayout(source, options);
  if (answer !== "long array") return { answer, chunks };
  const isRecord = await isFirstValueFollowed(chunks, MAX_RECORD_LENGTH);
  return sniffLayout(source, { ...options, array: !isRecord });
}

/** Gives `undefined` if it needs a longer `head`. No answer depends on how long that is, within a record's limit. */
function findLayout(uri: string, head: string, isAll: boolean, options: JsonReadOptions): JsonLayout | undefined {
  if (options.array || options.key !== undefined) return "array";
  const canSeeMore = !isAll && head.length <= MAX_RECORD_LENGTH;
  const start = skipSpace(head, 0);
  if (start === head.length && canSeeMore) return undefined;
  const asRecords = (): JsonLayout | undefined => {
    const multiline = options.multiline ?? spansLines(head, start, canSeeMore);
    return multiline === undefined ? undefined : multiline ? "values" : "lines";
  };
  if (head[start] !== "[" || options.array === false || PART_NAME.test(uri)) return asRecords();

  const end = valueEnd(head, start);
  if (end !== UNFINISHED && skipSpace(head, end) < head.length) return asRecords();
  if (LINES_NAME.test(uri)) {
    const isOnOneLine = new LineEnds(head).next(start) >= (end === UNFINISHED ? head.length : end);
    if (isOnOneLine) return canSeeMore ? undefined : layoutOfOnlyLine(head, start);
    const multiline = spansLines(head, start, canSeeMore);
    if (!multiline) return multiline === undefined ? undefined : asRecords();
  }
  if (isAll) return "array";
  return head.length < MB ? undefined : "long array";
}

/** For a file that is named as JSON Lines, and holds one array on one line. */
function layoutOfOnlyLine(head: string, start: number): JsonLayout {
  if (head[skipSpace(head, start + 1)] !== "{") return "lines";
  const advice = "Set array: true to read its items as records, or array: false to read it as one.";
  throw new Malformed(start, `The file is named as JSON Lines, but holds one array of objects. ${advice}`);
}

/** Whether the first value goes on in the next line, rather than ending in its own or being cut short above more records. */
function spansLines(head: string, start: number, canSeeMore: boolean): boolean | undefined {
  if (!isContainer(head.charCodeAt(start))) return false;
  const lineEnd = new LineEnds(head).next(start);
  const line = head.slice(start, lineEnd).trimEnd();
  if (valueEnd(line, 0) !== UNFINISHED) return false;
  const next = skipSpace(head, lineEnd);
  if (next === head.length) return canSeeMore ? undefined : lineEnd < head.length;
  const isIndented = !"\r\n".includes(head[next - 1]);
  if (head[next] !== head[start] || isIndented || line.endsWith("[")) return true;
  // What starts the next line is a part of the first value only if there is a place for it, and more of that follows.
  const endsInString = line.replace(/\\./g, "").split('"').length % 2 === 0;
  if (endsInString || !/[,:]$/.test(line)) return false;
  const nextEnd = valueEnd(head, next);
  const after = nextEnd === UNFINISHED ? head.length : skipSpace(head, nextEnd);
  return after === head.length && canSeeMore ? undefined : /[,\]}]/.test(head.charAt(after));
}

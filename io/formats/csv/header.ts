// Nothing in a CSV file says which row is its header. These checks refuse a file whose first rows speak against the
// default, and name the option that settles it. They never choose another reading.
import { excerpt } from "../../../common/excerpt.ts";
import { Malformed } from "../text/record-parser.ts";
import { isUnnamed } from "./column-names.ts";
import { TITLE_ADVICE } from "./delimiter.ts";
import type { FirstRow } from "./first-rows.ts";

export const NO_HEADER_ADVICE =
  "If there is no header, name the columns with the columns option. If this row is the header, set header: true.";

/** Cells that are values rather than names. */
const KINDS = Object.entries({
  number: /^[-+(<>~\p{Sc} ]*(?:\d[\d,.']*|[.,]\d+)(?:e[+-]?\d+)?[ %)\p{Sc}]*$/iu,
  "date or code": /^[+(-]?\d[\d()/:. +eTZ-]*(?:[AP]M|UTC)?$/,
  boolean: /^(?:true|false)$/i,
  address: /^(?:\w+:\/\/\S+|[^\s@]+@[\w-]+\.[\w.-]+)$/,
  hash: /^(?=.*\d)[\da-f-]{16,}$/i,
});
const MISSING = /^(?:[^\p{L}\p{N}\p{Sc}%]*|#?n[/.]?a\.?|nan|null|none|nil|-?inf(?:inity)?|unknown|missing|\\N)$/iu;
const YEAR = /^(?:1[89]|2[01])\d\d$/;
/** How W3C logs, such as CloudFront's, name their columns. */
const FIELDS_LINE = /^#Fields:.*/m;

export const kindOf = (cell: string): string | undefined => KINDS.find(([, pattern]) => pattern.test(cell))?.[0];

interface Comparison {
  /** The row's cells that are values like those below them. */
  readonly values: string[];
  /** How many of its cells are years above values of another kind. */
  readonly years: number;
  /** How many values stand below a word, in the columns that hold nothing else. */
  readonly valuesUnderWords: number;
}

/** A quoted cell is a name if one like it below has no quotes, or always with `quotesMarkNames`. */
function compare([row, ...below]: readonly FirstRow[], quotesMarkNames = false): Comparison {
  const quoted = new Map([row, ...below].map((each) => [each, new Set(each.text.match(/"[^"]*"/g))]));
  const isQuoted = (each: FirstRow, cell: string): boolean => quoted.get(each)!.has(`"${cell}"`);
  const hasYears = row.cells.filter((cell) => YEAR.test(cell)).length > 1;
  // A single year may be an amount like the whole numbers below it.
  const isLikeYear = (value: string): boolean => YEAR.test(value.split(".")[0]) || (!hasYears && /^\d+$/.test(value));
  const values: string[] = [];
  let years = 0;
  let valuesUnderWords = 0;
  for (const [index, cell] of row.cells.entries()) {
    if (MISSING.test(cell)) continue;
    const filled = below.filter(({ cells }) => !MISSING.test(cells[index] ?? ""));
    const column = filled.map(({ cells }) => cells[index]);
    const kind = kindOf(cell);
    if (!kind) valuesUnderWords += column.every(kindOf) ? column.length : 0;
    else if (YEAR.test(cell) && (column.length === 0 ? hasYears : !column.every(isLikeYear))) years++;
    else if (column.length === 0 || column.some((value) => kindOf(value) === kind)) {
      const hasBareValue = filled.some((other, i) => !isQuoted(other, column[i]));
      if (!((quotesMarkNames || hasBareValue) && isQuoted(row, cell))) values.push(cell);
    }
  }
  return { values, years, valuesUnderWords };
}

function looksLikeHeader(rows: readonly FirstRow[]): boolean {
  if (rows.length < 2) return false;
  const { values, valuesUnderWords } = compare(rows);
  return values.length === 0 && valuesUnderWords > 1;
}

/** Refuses a first row that looks like data. Gives whether it shows itself to be a header, rather than neither. */
export function refuseDataAsHeader(rows: readonly FirstRow[], isSavedPart: boolean): boolean {
  const { values, years, valuesUnderWords } = compare(rows, isSavedPart);
  if (valuesUnderWords > 0) return true;
  // One column of figures may happen to lie among the years.
  if (years > 1 && values.every((value) => YEAR.test(value))) return true;
  if (values.length === 0) return false;
  const problem = `The first row looks like data, not a header: it holds ${excerpt(values[0])}.`;
  throw new Malformed(rows[0].start, `${problem} ${NO_HEADER_ADVICE}`);
}

export function refuseLogEntryAsHeader(above: string, { cells, start }: FirstRow): void {
  const fields = FIELDS_LINE.exec(above)?.[0];
  if (fields === undefined || cells.every((name) => fields.includes(name))) return;
  throw new Malformed(start, `This row is data, not a header. Set columns to the names in ${excerpt(fields)}.`);
}

export function refuseHeaderAsData(rows: readonly FirstRow[]): void {
  if (!looksLikeHeader(rows)) return;
  const problem = `The first row looks like a header, but not the one in columns: ${excerpt(rows[0].text)}.`;
  throw new Malformed(rows[0].start, `${problem} Set header: true to replace it, or header: false if it is data.`);
}

/** Refuses a title that is as wide as the table, and a row of units. */
export function refuseSecondHeader([first, ...below]: readonly FirstRow[]): void {
  const asData = "If it is data, set header: true.";
  const unnamed = first.cells.flatMap((name, index) => (isUnnamed(name, index) ? [index] : []));
  // A spreadsheet pads a title with delimiters, and the true header then fills the columns that it left unnamed.
  const filling = below.find(({ cells }) => 2 * unnamed.filter((index) => cells[index]).length >= first.cells.length);
  if (filling?.cells.every((cell) => YEAR.test(cell) || !kindOf(cell))) {
    throw new Malformed(
      filling.start,
      `This row looks like the header: ${excerpt(filling.text)}. ${TITLE_ADVICE} ${asData}`,
    );
  }
  if (!looksLikeHeader(below)) return;
  const problem = `This row has words where the rows below have values: ${excerpt(below[0].text)}.`;
  throw new Malformed(
    below[0].start,
    `${problem} If it gives units, set skipUnitsRow: true. ${TITLE_ADVICE} ${asData}`,
  );
}

import { excerpt } from "../../excerpt.ts";
import { LineEnds } from "../text/lines.ts";
import { Malformed } from "../text/record-parser.ts";
import type { TextSource } from "../text/text-source.ts";
import { Outline, TITLE_ADVICE } from "./delimiter.ts";
import { restore } from "./formulas.ts";
import type { CsvReadOptions } from "./options.ts";
import { type Cells, type Dialect, MAX_ROW_LENGTH, RowScanner } from "./row-scanner.ts";

/** Excel's way for a file to name its delimiter. */
const SEP_LINE = /^sep=([,;\t|])(?=[\r\n])/;
/** How W3C logs, such as CloudFront's, name their columns. */
const FIELDS_LINE = /^#Fields:.*/m;
/** One line of JSON would otherwise pass for a header with no rows. */
const JSON_OBJECTS = /^\s*(\[\s*)?\{\s*"/;

/** What the top of a file says about the rest, as plain data. */
export interface Layout {
  readonly dialect: Dialect;
  /** The key of each column, or `null` for one with no name, which must be empty. */
  readonly keys: readonly (string | null)[];
  /** The header as it is written, if there is one. */
  readonly headerText?: string;
  /** How many characters come before the first row of data, and at most how many bytes. */
  readonly dataStart: number;
  readonly maxDataOffset: number;
}

/** Gives `undefined` if it needs a longer `head`. */
export function findLayout(
  source: TextSource,
  head: string,
  isAll: boolean,
  options: CsvReadOptions,
): Layout | undefined {
  const { columns, header, quote = '"', escape, comment, nullValue, trim = false, multiline = true } = options;
  const ends = new LineEnds(head);
  let start = 0;
  for (let left = options.skipLines ?? 0; left > 0 && start < head.length; left--) start = ends.after(ends.next(start));
  const stated = SEP_LINE.exec(head.slice(start))?.[1];
  if (stated) start = ends.after(ends.next(start));
  if (!columns && JSON_OBJECTS.test(head.slice(start)))
    throw new Malformed(start, "This is JSON, not a header of CSV. Read it with jsonFile.");

  const outline = new Outline(head, start, isAll, { ...options, delimiter: options.delimiter ?? stated });
  const isFinal = isAll || head.length > MAX_ROW_LENGTH;
  if (outline.rowCount < 3 && !isFinal) return undefined;
  const delimiter = options.delimiter ?? stated ?? outline.chooseDelimiter(source.file.uri);
  const canBePadded = !delimiter.startsWith(" ");
  const isPadded = canBePadded && (trim || (!columns && outline.isPadded(delimiter)));
  const dialect = { delimiter, quote: quote || "", escape, comment, nullValue, isPadded, trim, multiline };

  const headerDialect = { ...dialect, nullValue: undefined, isPadded: canBePadded, trim: true };
  const first = new FirstRow(source, headerDialect, start).find(head, isAll, Boolean(columns) && !header);
  if (!first && !isFinal) return undefined;
  if (!first && !isAll) throw new Malformed(start, "There is no row near the start of the file.");
  const found = first?.cells.map((name) => (options.raw ? name : restore(name))) ?? [];
  if (!columns && first) {
    outline.refuseTitle(delimiter);
    refuseDataAsHeader(head.slice(0, first.start), found, first.start);
  }

  const isHeader = header ?? (!columns || columns.every((name, i) => name === found[i]));
  if (first && !isHeader && header === undefined && columns?.every((name) => found.includes(name))) {
    const advice = "columns names every column in the file's order, and is not needed where there is a header.";
    throw new Malformed(first.start, `The header has ${excerpt(found)}, but columns is ${excerpt(columns)}. ${advice}`);
  }
  const dataStart = first && isHeader ? first.end : start;
  const keys = first ? withTypedNames(columns ?? keysOf(found, first.start), options, first.start) : (columns ?? []);
  const headerText = first && isHeader ? head.slice(first.start, first.end) : undefined;
  return {
    dialect,
    keys,
    headerText,
    dataStart,
    maxDataOffset: Buffer.byteLength(`\ufeff${head.slice(0, dataStart)}\r\n`),
  };
}

function refuseDataAsHeader(above: string, names: readonly string[], position: number): void {
  const fields = FIELDS_LINE.exec(above)?.[0];
  if (fields === undefined || names.every((name) => fields.includes(name))) return;
  throw new Malformed(position, `This row is data, not a header. Set columns to the names in ${excerpt(fields)}.`);
}

/** pandas and R leave the first column unnamed. Any other is the mark of a trailing delimiter, or of a title. */
function keysOf(names: string[], position: number): (string | null)[] {
  const seen = new Set<string>();
  return names.map((name, index) => {
    if (name === "" && index > 0) return null;
    if (seen.has(name)) {
      const advice = `To rename the columns, set columns and header: true. ${TITLE_ADVICE}`;
      throw new Malformed(position, `The header repeats the column ${excerpt(name)}. ${advice}`);
    }
    seen.add(name);
    return name;
  });
}

/** A name in `types` also finds its column in another letter case, and then gives the key its spelling. */
function withTypedNames(names: Layout["keys"], options: CsvReadOptions, position: number): Layout["keys"] {
  const { types = {}, missingColumns } = options;
  const keys = [...names];
  const fold = (name: string): string => name.normalize().toLowerCase();
  for (const [name, type] of Object.entries(types)) {
    if (keys.includes(name)) continue;
    const alike = keys.filter((key) => key !== null && !Object.hasOwn(types, key) && fold(key) === fold(name));
    if (alike.length === 1) keys[keys.indexOf(alike[0])] = name;
    else if (missingColumns !== "null" || !type.endsWith("?") || alike.length > 1) {
      const problem = `types names the column ${excerpt(name)}, but the header has ${excerpt(names)}.`;
      throw new Malformed(position, `${problem} ${TITLE_ADVICE}`);
    }
  }
  return keys;
}

interface Row {
  readonly cells: string[];
  readonly start: number;
  readonly end: number;
}

class FirstRow extends RowScanner {
  #row: Row | undefined;
  #mayBeData = false;

  constructor(source: TextSource, dialect: Dialect, start: number) {
    super(source, dialect, {});
    this.passOver(start);
  }

  find(head: string, isAll: boolean, mayBeData: boolean): Row | undefined {
    this.#mayBeData = mayBeData;
    this.feed(head);
    this.flush(isAll);
    return this.#row;
  }

  protected onRow(cells: Cells, count: number, text: string, start: number, end: number): void {
    if (this.rejectIfDamaged(text, start, end)) return;
    this.#take(cells.slice(0, count) as string[], start, end);
  }

  /** A bad header cannot be skipped. A bad row of data is left for the parser to judge. */
  protected override reject(index: number, problem: string): void {
    if (!this.#mayBeData) this.fail(index, problem);
    this.#take([], index, index);
  }

  #take(cells: string[], start: number, end: number): void {
    this.#row = { cells, start: this.position + start, end: this.position + end };
    this.stop = 0;
  }
}

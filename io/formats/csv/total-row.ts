import type { Piece } from "../format.ts";
import type { TextSource } from "../text/text-source.ts";
import { rowsOf } from "./delimiter.ts";
import type { CsvReadOptions } from "./options.ts";

const TOTAL_LABEL = /^(?:grand )?totals?:?$/i;
const LOWER_CASE = 32;
const LETTER_G = 103;
const LETTER_T = 116;

/** Whether a first cell marks the sums which spreadsheets put under a table, and which would double every sum. */
export function isTotalLabel(cell: string): boolean {
  // Every row is tested, and its first letter rules most out far sooner than the pattern.
  const initial = cell.charCodeAt(0) | LOWER_CASE;
  return (initial === LETTER_T || initial === LETTER_G) && TOTAL_LABEL.test(cell);
}

export const TOTAL_ROW =
  "The last row looks like the table's totals. Set skipTotalRow: true to leave it out, or keepTotalRow: true if it is data.";

export async function hasRowsAfter(piece: Piece, source: TextSource, options: CsvReadOptions): Promise<boolean> {
  for await (const text of source.read({ start: piece.end, end: source.file.size })) {
    if (rowsOf(text, options).length > 0) return true;
  }
  return false;
}

import { hashWords, swapBytes } from "./key-format.ts";
import { Page } from "./page.ts";

export const HEADER_WORDS = 2;

/**
 * A cursor on a stored record. Rows are grouped, joined, sorted and moved in this form, and decoded only for user code.
 * A row is whole words:
 *
 *     key length × 2, plus 1 if the key is not exact | row length | canonical key | exact key | value
 *
 * The exact key, which opens with its own length, is there only if the canonical form cannot rebuild it.
 */
export class Row {
  page = Page.EMPTY;
  start = 0;
  keyLength = 0;
  valueStart = 0;
  end = 0;

  get keyStart(): number {
    return this.start + HEADER_WORDS;
  }

  get hasExactKey(): boolean {
    return this.valueStart > this.keyStart + this.keyLength;
  }

  moveTo(page: Page, start: number): this {
    const { words } = page;
    const header = words[start];
    const keyEnd = start + HEADER_WORDS + (header >> 1);
    // Storing an object costs a write barrier.
    if (this.page !== page) this.page = page;
    this.start = start;
    this.keyLength = header >> 1;
    this.valueStart = header & 1 ? keyEnd + words[keyEnd] : keyEnd;
    this.end = start + words[start + 1];
    return this;
  }

  hash(): number {
    return hashWords(this.page.words, this.keyStart, this.keyLength);
  }

  /** Copies the row as far as `end`, which is `this.valueStart` for the key alone. */
  copyTo(target: Int32Array, at: number, end: number): void {
    const { start } = this;
    const { words } = this.page;
    target[at] = (this.keyLength << 1) | (this.hasExactKey ? 1 : 0);
    target[at + 1] = end - start;
    if (end - start > 96) target.set(words.subarray(start + HEADER_WORDS, end), at + HEADER_WORDS);
    else for (let i = HEADER_WORDS; i < end - start; i++) target[at + i] = words[start + i];
  }

  /** A row with this one's key, which outlasts this cursor and its page. */
  cloneKey(): Row {
    const page = Page.allocate(4 * (this.valueStart - this.start));
    this.copyTo(page.words, 0, this.valueStart);
    return new Row().moveTo(page, 0);
  }
}

export function compareRows(a: Row, b: Row): number {
  const aWords = a.page.words;
  const bWords = b.page.words;
  const shared = Math.min(a.keyLength, b.keyLength);
  for (let i = 0; i < shared; i++) {
    const aWord = aWords[a.keyStart + i];
    const bWord = bWords[b.keyStart + i];
    if (aWord !== bWord) return swapBytes(aWord) >>> 0 < swapBytes(bWord) >>> 0 ? -1 : 1;
  }
  return a.keyLength - b.keyLength;
}

import { swapBytes } from "../../codec/key-format.ts";
import { HEADER_WORDS } from "../../codec/row.ts";
import { OFFSET_MASK, type RowStore } from "../memory/row-store.ts";
import { WordSort } from "./word-sort.ts";

/** The bytes that sorting takes for each row. */
export const SORT_BYTES_PER_ROW = 16;

const ROWS_FETCHED_AT_ONCE = 128;
/** Without a limit, long equal keys would be compared to their ends again at each depth where others leave them. */
const WORDS_COMPARED_AT_ONCE = 32;
const ALL_EQUAL = -1;

/** A word of the key of the row at `at`, or 0 past its end. */
const keyWord = (words: Int32Array, at: number, depth: number): number =>
  depth < words[at] >> 1 ? words[at + HEADER_WORDS + depth] : 0;

/**
 * Puts the addresses of rows in order of key, with equal keys in the order they were added. It sorts by one word of the
 * keys, then each run of ties by a later word, so that a row is looked at once a word and not once a comparison. It
 * goes only as far as it is asked to, so the rows that it has just looked at are still in the processor's cache.
 */
export class RowOrder {
  readonly addresses: Int32Array;
  private readonly rows: RowStore;
  private readonly flip: number;
  private readonly byWord: WordSort;
  /** The ranges that are sorted by one word, innermost last: where each ends, and the depth of that word. */
  private readonly ends: number[];
  private readonly depths = [-1];
  private settled = 0;
  private fetched = 0;

  constructor(rows: RowStore, ascending: boolean) {
    this.rows = rows;
    this.flip = ascending ? 0 : -1;
    this.addresses = rows.addresses();
    this.byWord = new WordSort(this.addresses);
    this.ends = [rows.count];
  }

  /** Puts the next few addresses, from `start` on, in their final places, and gives where they end. */
  settleFrom(start: number): number {
    const end = Math.min(start + ROWS_FETCHED_AT_ONCE, this.addresses.length);
    const wasSettled = this.settled >= end;
    while (this.settled < end) this.refineNextTies();
    if (wasSettled) this.rows.fetch(this.addresses, start, end);
    else this.fetchTo(end);
    return end;
  }

  private refineNextTies(): void {
    const { ends, depths, settled: start } = this;
    while (ends[ends.length - 1] === start) {
      ends.pop();
      depths.pop();
    }
    const end = this.endOfTies(start, ends[ends.length - 1]);
    if (end - start <= ROWS_FETCHED_AT_ONCE) this.fetchTo(end);
    const depth = this.firstDifference(start, end, depths[depths.length - 1] + 1);
    if (depth === ALL_EQUAL) {
      this.settled = end;
      return;
    }
    this.byWord.sort(start, end, this.loadWords(start, end, depth));
    ends.push(end);
    depths.push(depth);
  }

  private endOfTies(start: number, limit: number): number {
    const { words } = this.byWord;
    let end = start + 1;
    while (end < limit && words[end] === words[start]) end++;
    return end;
  }

  private fetchTo(end: number): void {
    if (end <= this.fetched) return;
    const start = Math.max(this.fetched, end - ROWS_FETCHED_AT_ONCE);
    this.fetched = Math.min(end + ROWS_FETCHED_AT_ONCE, this.addresses.length);
    this.rows.fetch(this.addresses, start, this.fetched);
  }

  /** The first depth, from `from` on, at which the range's keys may differ. One pass so skips a shared prefix. */
  private firstDifference(start: number, end: number, from: number): number {
    const { rows, addresses } = this;
    const first = rows.pageAt(addresses[start]).words;
    const firstAt = addresses[start] & OFFSET_MASK;
    let found = from + WORDS_COMPARED_AT_ONCE;
    let longest = 0;
    for (let i = start + 1; i < end && found > from; i++) {
      const { words } = rows.pageAt(addresses[i]);
      const at = addresses[i] & OFFSET_MASK;
      const length = Math.max(first[firstAt], words[at]) >> 1;
      const limit = Math.min(length, found);
      let depth = from;
      while (depth < limit && keyWord(first, firstAt, depth) === keyWord(words, at, depth)) depth++;
      found = depth < limit ? depth : found;
      longest = Math.max(longest, length);
    }
    return found < longest ? found : ALL_EQUAL;
  }

  /** Gives the bits in which the words differ. */
  private loadWords(start: number, end: number, depth: number): number {
    const { rows, addresses, flip } = this;
    const { words } = this.byWord;
    let varying = 0;
    for (let i = start; i < end; i++) {
      words[i] = swapBytes(keyWord(rows.pageAt(addresses[i]).words, addresses[i] & OFFSET_MASK, depth)) ^ flip;
      varying |= words[i] ^ words[start];
    }
    return varying;
  }
}

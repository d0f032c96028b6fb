import { Page } from "../../codec/page.ts";
import { Row } from "../../codec/row.ts";
import { PAGE_BYTES, PAGE_WORD_BITS, type PagePool } from "./page-pool.ts";
import type { Workspace } from "./workspace.ts";

const PAGE_WORDS = PAGE_BYTES / 4;
export const OFFSET_MASK = PAGE_WORDS - 1;
/** Three reads within this many words miss no line of the processor's cache. */
const MAX_FETCHED_WORDS = 32;

const kept = new Int32Array(1);

/** JavaScript has no prefetch, so a read stands in for one. V8 drops a read unless its result is kept. */
export function keep(word: number): void {
  kept[0] = word;
}

/** Rows in memory, each at an address that grows with the order in which they were added. */
export class RowStore {
  readonly pages: Page[] = [];
  bytes = 0;
  count = 0;
  private readonly pool: PagePool;
  /** Words that the owner may use, in front of each row. */
  private readonly prefixWords: number;
  private readonly ends: number[] = [];
  private used = PAGE_WORDS;

  constructor(workspace: Workspace, prefixWords = 0) {
    this.pool = workspace.pool;
    this.prefixWords = prefixWords;
    workspace.defer(() => this.clear());
  }

  /** Copies `row` as far as `end`, and gives its address. */
  add(row: Row, end: number): number {
    const words = this.prefixWords + end - row.start;
    if (this.used + words > PAGE_WORDS) this.addPage(words);
    const page = this.pages.length - 1;
    const start = this.used + this.prefixWords;
    row.copyTo(this.pages[page].words, start, end);
    this.used += words;
    this.bytes += 4 * words;
    this.count++;
    return (page << PAGE_WORD_BITS) | start;
  }

  /** Copies a page of `count` rows in one move. Only for a store whose rows have no prefix. */
  addAll({ words }: Page, count: number): void {
    if (this.used + words.length > PAGE_WORDS) this.addPage(words.length);
    this.pages[this.pages.length - 1].words.set(words, this.used);
    this.used += words.length;
    this.bytes += 4 * words.length;
    this.count += count;
  }

  pageAt(address: number): Page {
    return this.pages[address >>> PAGE_WORD_BITS];
  }

  moveTo(row: Row, address: number): Row {
    return row.moveTo(this.pageAt(address), address & OFFSET_MASK);
  }

  /** Brings the rows at a range of `addresses` into the processor's cache, with their misses overlapping. */
  fetch(addresses: Int32Array, start: number, end: number): void {
    // To read each row's own length would be to wait for it. The usual length costs no wait.
    const reach = Math.min(Math.floor(this.bytes / 4 / this.count), MAX_FETCHED_WORDS) | 0;
    let fetched = 0;
    for (let i = start; i < end; i++) {
      if (addresses[i] < 0) continue;
      const { words } = this.pageAt(addresses[i]);
      const at = addresses[i] & OFFSET_MASK;
      fetched |= words[at] | words[(at + (reach >> 1)) & OFFSET_MASK] | words[(at + reach) & OFFSET_MASK];
    }
    keep(fetched);
  }

  /** The filled part of each page, to be read in order. */
  *filledPages(): Generator<Page> {
    for (const [i, page] of this.pages.entries())
      yield Page.over(page.bytes.subarray(0, 4 * (this.ends[i] ?? this.used)));
  }

  /** The address of each row, in order. */
  addresses(): Int32Array {
    const addresses = new Int32Array(this.count);
    for (let page = 0, count = 0; page < this.pages.length; page++) count = this.listPage(page, addresses, count);
    return addresses;
  }

  clear(): void {
    this.pool.giveBack(this.pages);
    this.ends.length = this.bytes = this.count = 0;
    this.used = PAGE_WORDS;
  }

  private listPage(page: number, addresses: Int32Array, start: number): number {
    const { words } = this.pages[page];
    const end = this.ends[page] ?? this.used;
    let count = start;
    for (let at = this.prefixWords; at < end; at += words[at + 1] + this.prefixWords)
      addresses[count++] = (page << PAGE_WORD_BITS) | at;
    return count;
  }

  private addPage(words: number): void {
    if (this.pages.length > 0) this.ends.push(this.used);
    this.pages.push(this.pool.take(4 * words));
    this.used = 0;
  }
}

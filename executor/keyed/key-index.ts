import { hashWords } from "../../codec/key-format.ts";
import type { Page } from "../../codec/page.ts";
import { HEADER_WORDS, type Row } from "../../codec/row.ts";
import { MB } from "../../common/units.ts";
import { keep, OFFSET_MASK, type RowStore } from "../memory/row-store.ts";
import type { TablePool } from "../memory/table-pool.ts";

const SLOT_WORDS = 4;
const INLINE_WORDS = 3;
const MAX_LOAD = 0.6;
const FIRST_SLOTS = 64;
const FIRST_BATCH_ROWS = 16;
const MAX_SLOTS = 2 ** 26;
const MAX_BYTES_TO_QUADRUPLE = 4 * MB;
/** A table with no more keys than this stays in the processor's cache. */
const CACHED_KEYS = 8192;

export const ABSENT = -1;

/** A word of a key, or 0 past its end, without a branch for the processor to mispredict. */
function wordOf(words: Int32Array, start: number, length: number, index: number): number {
  const isInside = (index - length) >> 31;
  return words[start + (index & isInside)] & isInside;
}

function hashShort(first: number, second: number, third: number): number {
  let hash = Math.imul(first, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 15) ^ second, 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 15) ^ third, 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/**
 * An open-addressing table from keys to numbers, outside the heap. Cache misses are most of its cost, so a short key
 * (any number, or text of up to 11 characters) lies in its slot, and only a longer one is checked against its row:
 *
 *     short:  number + 1    | key word 0 | key word 1 | key word 2
 *     long:   -(number + 1) | hash       | key length | address of a row with the key
 */
export class KeyIndex {
  size = 0;
  /** How many rows the last batch had. */
  batchSize = 0;
  private readonly rows: RowStore;
  private readonly tables: TablePool;
  private slots: Int32Array = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  private mask = this.slots.length - SLOT_WORDS;
  /** Where the last `find` ended, and what it hashed to. */
  private vacancy = 0;
  private hash = 0;
  private hashes = new Int32Array(FIRST_BATCH_ROWS);
  private found = new Int32Array(FIRST_BATCH_ROWS);
  private longCount = 0;

  constructor(rows: RowStore, tables: TablePool) {
    this.rows = rows;
    this.tables = tables;
  }

  /** The most that the table may take while one more key is added, which includes both tables as it grows. */
  get bytesToAdd(): number {
    if (!this.isCrowded()) return this.slots.byteLength;
    return this.slots.length >= MAX_SLOTS * SLOT_WORDS ? Infinity : (1 + this.growth) * this.slots.byteLength;
  }

  get isWorthFetching(): boolean {
    return this.size > CACHED_KEYS;
  }

  /**
   * Starts on a batch: the rows of `page`, as far as the word `end`. It has their slots fetched in a tight loop, where
   * the misses overlap; searches one by one would wait for each.
   */
  prepare({ words }: Page, end: number): void {
    while (!this.hashAll(words, end))
      [this.hashes, this.found] = [new Int32Array(4 * this.found.length), new Int32Array(4 * this.found.length)];
    if (!this.isWorthFetching) return;
    this.fetchSlots();
    this.fetchLongKeys();
  }

  /** Starts on a batch, and gives each row's number, or `ABSENT`. */
  findAll(page: Page, end: number): Int32Array {
    this.prepare(page, end);
    this.searchAll(page.words, end);
    return this.found;
  }

  /** `index` is the row's place in the batch that was last prepared, if it is in it. */
  find({ page: { words }, keyStart: start, keyLength: length }: Row, index = ABSENT): number {
    if (length > INLINE_WORDS) {
      this.hash = index === ABSENT ? hashWords(words, start, length) : this.hashes[index];
      return this.searchLong(words, start, length, this.hash);
    }
    const second = wordOf(words, start, length, 1);
    const third = wordOf(words, start, length, 2);
    return this.searchShort(words[start], second, third, hashShort(words[start], second, third));
  }

  /** Adds the key that `find` has just missed, and that is stored in the row at `address`. */
  add(key: Row, address: number, number: number): void {
    const { slots, vacancy } = this;
    const { keyLength, keyStart } = key;
    const isCrowded = this.isCrowded();
    if (keyLength > INLINE_WORDS) {
      slots[vacancy] = -(number + 1);
      slots[vacancy + 1] = this.hash;
      slots[vacancy + 2] = keyLength;
      slots[vacancy + 3] = address;
    } else {
      slots[vacancy] = number + 1;
      for (let i = 0; i < INLINE_WORDS; i++) slots[vacancy + 1 + i] = wordOf(key.page.words, keyStart, keyLength, i);
    }
    this.size++;
    if (isCrowded) this.grow();
  }

  clear(): void {
    this.tables.giveBack(this.replaceSlots(FIRST_SLOTS * SLOT_WORDS));
    this.size = 0;
  }

  /**
   * Says whether the scratch arrays had room. Like each pass, it calls only small functions, which V8 inlines; where it
   * does not, `| 0` keeps a result from passing through a double.
   */
  private hashAll(words: Int32Array, end: number): boolean {
    const { hashes, found: longHashes } = this;
    let count = 0;
    let longCount = 0;
    for (let at = 0; at < end; at += words[at + 1]) {
      const start = at + HEADER_WORDS;
      const length = words[at] >> 1;
      if (count === hashes.length) return false;
      if (length > INLINE_WORDS) hashes[count++] = longHashes[longCount++] = hashWords(words, start, length) | 0;
      else hashes[count++] = hashShort(words[start], wordOf(words, start, length, 1), wordOf(words, start, length, 2));
    }
    this.batchSize = count;
    this.longCount = longCount;
    return true;
  }

  private fetchSlots(): void {
    const { slots, mask, hashes, batchSize } = this;
    let fetched = 0;
    for (let i = 0; i < batchSize; i++) fetched |= slots[(hashes[i] << 2) & mask];
    keep(fetched);
  }

  /** Overwrites each long key's hash with the address of the row that probably has the key. */
  private fetchLongKeys(): void {
    const { slots, mask, found, longCount } = this;
    for (let i = 0; i < longCount; i++) {
      let at = (found[i] << 2) & mask;
      while (slots[at] !== 0 && slots[at + 1] !== found[i]) at = (at + SLOT_WORDS) & mask;
      found[i] = slots[at] < 0 ? slots[at + 3] : ABSENT;
    }
    this.rows.fetch(found, 0, longCount);
  }

  private searchAll(words: Int32Array, end: number): void {
    const { hashes, found } = this;
    for (let at = 0, i = 0; at < end; at += words[at + 1], i++) {
      const start = at + HEADER_WORDS;
      const length = words[at] >> 1;
      if (length > INLINE_WORDS) found[i] = this.searchLong(words, start, length, hashes[i]) | 0;
      else {
        const second = wordOf(words, start, length, 1);
        found[i] = this.searchShort(words[start], second, wordOf(words, start, length, 2), hashes[i]) | 0;
      }
    }
  }

  private searchShort(first: number, second: number, third: number, hash: number): number {
    const { slots, mask } = this;
    let at = (hash << 2) & mask;
    for (let entry = slots[at]; entry !== 0; entry = slots[(at = (at + SLOT_WORDS) & mask)])
      if (slots[at + 1] === first && slots[at + 2] === second && slots[at + 3] === third && entry > 0) return entry - 1;
    this.vacancy = at;
    return ABSENT;
  }

  private searchLong(words: Int32Array, start: number, length: number, hash: number): number {
    const { slots, mask } = this;
    let at = (hash << 2) & mask;
    for (let entry = slots[at]; entry !== 0; entry = slots[(at = (at + SLOT_WORDS) & mask)]) {
      if (slots[at + 1] !== hash || slots[at + 2] !== length || entry > 0) continue;
      const stored = this.rows.pageAt(slots[at + 3]).words;
      const storedStart = (slots[at + 3] & OFFSET_MASK) + HEADER_WORDS;
      let i = 0;
      while (i < length && stored[storedStart + i] === words[start + i]) i++;
      if (i === length) return -entry - 1;
    }
    this.vacancy = at;
    return ABSENT;
  }

  /** Long strides save moving keys again and again, while the memory that they may waste is small. */
  private get growth(): number {
    return this.slots.byteLength <= MAX_BYTES_TO_QUADRUPLE ? 4 : 2;
  }

  private isCrowded(): boolean {
    return this.size * SLOT_WORDS > MAX_LOAD * this.slots.length;
  }

  private grow(): void {
    const old = this.replaceSlots(this.growth * this.slots.length);
    rehash(old, this.slots, this.mask);
    this.tables.giveBack(old);
  }

  /** Gives the old ones. */
  private replaceSlots(length: number): Int32Array {
    const old = this.slots;
    this.slots = this.tables.take(length);
    this.mask = length - SLOT_WORDS;
    return old;
  }
}

function rehash(old: Int32Array, slots: Int32Array, mask: number): void {
  for (let from = 0; from < old.length; from += SLOT_WORDS) {
    if (old[from] === 0) continue;
    const hash = old[from] < 0 ? old[from + 1] : hashShort(old[from + 1], old[from + 2], old[from + 3]);
    let to = (hash << 2) & mask;
    while (slots[to] !== 0) to = (to + SLOT_WORDS) & mask;
    slots[to] = old[from];
    slots[to + 1] = old[from + 1];
    slots[to + 2] = old[from + 2];
    slots[to + 3] = old[from + 3];
  }
}

import { type DataPage, NO_BYTES } from "./decode-page.ts";
import type { Leaf } from "./fields.ts";
import type { PageReader } from "./page-reader.ts";
import type { Decode } from "./value-type.ts";
import { type Raw, valueAt } from "./values.ts";

/** Beyond this, keeping a dictionary's decoded values would take much of the heap. */
const MAX_KNOWN_VALUES = 2 ** 18;

const NO_PAGE: DataPage = { definitions: NO_BYTES, repetitions: NO_BYTES, rows: 0, values: [], isIndexed: false };

/** Walks the entries of one leaf. Pages are loaded ahead of each batch of rows, so that the walk never waits. */
export class Cursor {
  readonly leaf: Leaf;
  private readonly decode: Decode;
  private readonly onFault: (raw: Raw) => void;
  private readonly present: number;
  private pages: PageReader | undefined = undefined;
  private readonly loaded: DataPage[] = [];
  private rowsLoaded = 0;
  private page = NO_PAGE;
  private entry = 0;
  private position = 0;
  /** The dictionary's values that have been decoded, if rows can share them. */
  private known: unknown[] = [];

  /** `onFault` is told of each value that `decode` has no form for. */
  constructor(leaf: Leaf, decode: Decode, onFault: (raw: Raw) => void) {
    this.leaf = leaf;
    this.decode = decode;
    this.onFault = onFault;
    this.present = leaf.definition;
  }

  startChunk(pages: PageReader): void {
    this.pages = pages;
    this.rowsLoaded = 0;
    this.known = [];
  }

  /** Whether more pages must be loaded before this many of the chunk's rows are whole. A row can span pages. */
  lacks(rows: number): boolean {
    return this.rowsLoaded <= rows && this.pages!.entriesLeft > 0;
  }

  async load(rows: number): Promise<void> {
    while (this.lacks(rows)) {
      const page = await this.pages!.next();
      const { dictionary, hasLargeDictionary } = this.pages!;
      if (page.isIndexed && this.known.length === 0 && !hasLargeDictionary)
        this.known = new Array(Math.min(dictionary.length, MAX_KNOWN_VALUES)).fill(undefined);
      this.loaded.push(page);
      this.rowsLoaded += page.rows;
    }
  }

  isAtEnd(): boolean {
    return this.entry === this.page.definitions.length && this.loaded.length === 0;
  }

  /** The definition level of the next entry. */
  definition(): number {
    if (this.entry === this.page.definitions.length) this.turnPage();
    return this.page.definitions[this.entry];
  }

  /** The repetition level of the next entry, or 0 if there is none. */
  repetition(): number {
    return this.entry < this.page.repetitions.length
      ? this.page.repetitions[this.entry]
      : (this.loaded[0]?.repetitions[0] ?? 0);
  }

  /** Takes an entry, and gives its value or null. */
  next(): unknown {
    const isNull = this.definition() !== this.present;
    this.entry++;
    if (isNull) return null;
    const raw = valueAt(this.page.values, this.position++);
    if (!this.page.isIndexed) return this.decoded(raw);
    const index = raw as number;
    const known = this.known[index];
    if (known !== undefined) return known;
    const value = this.decoded(valueAt(this.pages!.dictionary, index));
    if (typeof value !== "object" && index < this.known.length) this.known[index] = value;
    return value;
  }

  skipRow(): void {
    do {
      if (this.definition() === this.present) this.position++;
      this.entry++;
    } while (this.repetition() > 0);
  }

  private decoded(raw: Raw | undefined): unknown {
    if (raw === undefined) throw new Error(`the column "${this.leaf.path}" lacks a value`);
    const value = this.decode(raw);
    if (value === undefined) this.onFault(raw);
    return value;
  }

  private turnPage(): void {
    const page = this.loaded.shift();
    if (!page) throw new Error(`the column "${this.leaf.path}" has too few values`);
    this.page = page;
    this.entry = 0;
    this.position = 0;
  }
}

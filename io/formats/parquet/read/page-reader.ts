import type { PageHeader } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { KB, MB } from "../../../../common/units.ts";
import { type DataPage, decodePage, loadCodec } from "./decode-page.ts";
import type { Chunk } from "./fetch.ts";
import type { Leaf } from "./fields.ts";
import type { PageSpill } from "./page-spill.ts";
import type { ParquetFile } from "./parquet-file.ts";
import { readerOf, type Values } from "./values.ts";

const USUAL_HEADER_BYTES = KB;
const MAX_HEADER_BYTES = 16 * MB;

/**
 * Reads a column chunk a page at a time, where hyparquet would hold the whole row group. The chunk's head is there
 * from the start, and the rest is fetched in windows of the same size.
 */
export class PageReader {
  /** How many entries are in the pages that have not been read. */
  entriesLeft: number;
  dictionary: Values = [];
  /** Whether the dictionary is over the column's share of memory. */
  hasLargeDictionary = false;
  private readonly file: ParquetFile;
  private readonly leaf: Leaf;
  private readonly chunk: Chunk;
  private readonly spill: PageSpill;
  private readonly window: number;
  /** What is left of a large page, last first. */
  private slices: (() => DataPage)[] = [];
  /** The bytes that have been fetched and not yet decoded. They end at `position`. */
  private held: Uint8Array;
  private position: number;

  constructor(file: ParquetFile, leaf: Leaf, chunk: Chunk, head: Uint8Array, spill: PageSpill) {
    this.file = file;
    this.leaf = leaf;
    this.chunk = chunk;
    this.spill = spill;
    this.entriesLeft = Number(chunk.metadata.num_values);
    this.window = head.length;
    this.held = head;
    this.position = chunk.start + head.length;
  }

  /** Gives the next page that has entries. */
  async next(): Promise<DataPage> {
    for (;;) {
      const page = this.slices.pop()?.() ?? (await this.read());
      this.entriesLeft -= page?.definitions.length ?? 0;
      if (page?.definitions.length) return page;
    }
  }

  /** Gives the next page, unless that is a dictionary or goes into slices. */
  private async read(): Promise<DataPage | undefined> {
    const { spill } = this;
    const header = await this.header();
    const isDictionary = header.type === "DICTIONARY_PAGE";
    if (isDictionary) this.hasLargeDictionary = spill.isLarge(header);
    if (!spill.isLarge(header)) {
      const page = await this.decode(header);
      if (isDictionary) this.dictionary = page.values;
      return page;
    }
    return spill.inTurn(async () => {
      const page = await this.decode(header);
      if (isDictionary) this.dictionary = spill.addDictionary(page.values);
      else this.slices = spill.addPage(page, header, this.leaf).reverse();
      return undefined;
    });
  }

  private async decode(header: PageHeader): Promise<DataPage> {
    await loadCodec(this.chunk.metadata.codec);
    await this.hold(header.compressed_page_size);
    const stored = this.take(header.compressed_page_size);
    return this.decoding(() => decodePage(header, stored, this.chunk.metadata.codec, this.leaf));
  }

  /** A header does not say how long it is, and its statistics can make it long. */
  private async header(): Promise<PageHeader> {
    for (let length = USUAL_HEADER_BYTES; ; length = 4 * this.held.length) {
      await this.hold(length);
      const reader = readerOf(this.held);
      try {
        const header = this.decoding(() => parquetHeader(reader));
        this.take(reader.offset);
        return header;
      } catch (error) {
        if (this.position === this.chunk.end || this.held.length >= MAX_HEADER_BYTES) throw error;
      }
    }
  }

  /** Makes `held` at least this long, if the chunk has that much left. */
  private async hold(length: number): Promise<void> {
    const start = this.position;
    if (!(length > this.held.length) || start === this.chunk.end) return;
    this.position = Math.min(this.chunk.end, start + Math.max(this.window, length - this.held.length));
    // Joining would copy a large page, so its start is fetched again.
    if (length > 2 * this.window) this.held = await this.file.bytes(start - this.held.length, this.position);
    else this.held = Buffer.concat([this.held, await this.file.bytes(start, this.position)]);
  }

  private take(length: number): Uint8Array {
    const taken = this.held.subarray(0, length);
    const rest = this.held.subarray(length);
    // A view would keep a large page in memory.
    this.held = length > 2 * this.window ? new Uint8Array(rest) : rest;
    return taken;
  }

  private decoding<T>(decode: () => T): T {
    return this.file.decoding(`in the column "${this.leaf.path}"`, decode);
  }
}

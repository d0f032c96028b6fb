import { Page } from "../../codec/page.ts";
import { TablePool } from "./table-pool.ts";

export const PAGE_WORD_BITS = 17;
export const PAGE_BYTES = 4 << PAGE_WORD_BITS;

/** Pages that a worker reuses from task to task, so that its memory does not depend on when garbage is collected. */
export class PagePool {
  readonly tables: TablePool;
  private readonly free: Page[] = [];
  private pageBytes = 0;

  constructor(maxSpareTableBytes: number) {
    this.tables = new TablePool(maxSpareTableBytes);
  }

  /** What the pool accounts for, and gauges of the heap therefore leave out. */
  get allocatedBytes(): number {
    return this.pageBytes + this.tables.spareBytes;
  }

  take(minBytes = 0): Page {
    return (minBytes <= PAGE_BYTES && this.free.pop()) || this.allocate(Math.max(minBytes, PAGE_BYTES));
  }

  /** Empties `pages`. Those made for one large row are left to the collector. */
  giveBack(pages: Page[]): void {
    for (const page of pages.splice(0)) {
      if (page.bytes.length === PAGE_BYTES) this.free.push(page);
      else this.pageBytes -= page.bytes.length;
    }
  }

  private allocate(bytes: number): Page {
    this.pageBytes += bytes;
    return Page.allocate(bytes);
  }
}

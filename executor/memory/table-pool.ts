import { LRUCache } from "lru-cache";

/** Hash tables' memory, which a worker reuses: clearing a table costs a tenth of faulting in a new one. */
export class TablePool {
  /** By length. Tables come in few sizes, and one of each serves a run of like tasks. */
  private readonly spares: LRUCache<number, Int32Array>;

  constructor(maxBytes: number) {
    this.spares = new LRUCache({ maxSize: Math.ceil(maxBytes), sizeCalculation: (table) => table.byteLength });
  }

  get spareBytes(): number {
    return this.spares.calculatedSize;
  }

  /** Gives zeros. A new table is filled too, or a read and then a write would each fault its pages. */
  take(length: number): Int32Array {
    const table = this.spares.get(length) ?? new Int32Array(length);
    this.spares.delete(length);
    return table.fill(0);
  }

  giveBack(table: Int32Array): void {
    this.spares.set(table.length, table);
  }
}

import { UsageError } from "../../common/errors.ts";
import type { Spool } from "../memory/spool.ts";

/**
 * What a partition-wise callback gets. A second reading is refused, since it would see changes to the records that
 * stayed in memory and miss changes to those that went to disk. It is a class because the getter of an object literal
 * lives in V8's old generation, and would keep its whole task alive.
 */
export class PartitionRecords<T> {
  readonly #spool: Spool<T>;
  #isRead = false;

  constructor(spool: Spool<T>) {
    this.#spool = spool;
  }

  /** Without this, code that expects an array, such as lodash's `chunk`, would see an empty one. */
  get length(): never {
    throw new UsageError("A partition is an iterable, and has no length. For an array, copy it: [...records].");
  }

  [Symbol.iterator](): IterableIterator<T> {
    if (this.#isRead)
      throw new UsageError("A partition can be read only once. To read it again, copy it first: [...records].");
    this.#isRead = true;
    return this.#spool.read();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    yield* this[Symbol.iterator]();
  }
}

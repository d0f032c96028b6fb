import { MB } from "../../../common/units.ts";

/** Far more than any tool puts in a block, so that a damaged length cannot fill the memory. */
const MAX_LENGTH = 64 * MB;

/** Reads the lengths and blocks of a stream, wherever its chunks end. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array();

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async hasMore(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const { done, value } = await this.#chunks.next();
      if (done) return false;
      this.#rest = value;
    }
    return true;
  }

  async bytes(length: number): Promise<Buffer> {
    if (length > MAX_LENGTH) throw new Error(`a block claims to have ${length} bytes`);
    const bytes = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length;) {
      if (!(await this.hasMore())) throw new Error("unexpected end of file");
      const part = this.#rest.subarray(0, length - filled);
      bytes.set(part, filled);
      filled += part.length;
      this.#rest = this.#rest.subarray(part.length);
    }
    return bytes;
  }

  async uint32BE(): Promise<number> {
    return (await this.bytes(4)).readUInt32BE();
  }

  async uint32LE(): Promise<number> {
    return (await this.bytes(4)).readUInt32LE();
  }
}

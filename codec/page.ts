import { MB } from "../common/units.ts";

/** One stretch of memory, seen as bytes, words and numbers. */
export class Page {
  static readonly EMPTY = Page.allocate(0);
  readonly bytes: Buffer;
  readonly words: Int32Array;
  readonly view: DataView;
  private readonly mirrored: boolean;
  private mirror: string | undefined = undefined;
  private wideMirror: string | undefined = undefined;

  private constructor(bytes: Buffer, mirrored: boolean) {
    this.bytes = bytes;
    this.words = new Int32Array(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / 4));
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.mirrored = mirrored;
  }

  /** A page to write in. It holds stale bytes. */
  static allocate(size: number): Page {
    return new Page(Buffer.allocUnsafe(size), false);
  }

  /** A page over finished bytes, to be read from start to end. */
  static over(bytes: Uint8Array): Page {
    const { buffer, byteOffset, length } = bytes;
    return new Page(byteOffset % 4 === 0 ? Buffer.from(buffer, byteOffset, length) : Buffer.from(bytes), length < MB);
  }

  ascii(start: number, end: number): string {
    if (!this.mirrored) return this.bytes.toString("latin1", start, end);
    // One native call for the whole page, then slices, is several times faster than a call for each string.
    this.mirror ??= this.bytes.toString("latin1");
    return this.mirror.slice(start, end);
  }

  /** Both offsets are even. */
  utf16(start: number, end: number): string {
    if (!this.mirrored) return this.bytes.toString("utf16le", start, end);
    this.wideMirror ??= this.bytes.toString("utf16le");
    return this.wideMirror.slice(start >> 1, end >> 1);
  }
}

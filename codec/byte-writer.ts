import { Page } from "./page.ts";

const FIRST_CAPACITY = 256;

/** A page that grows as it is written. */
export class ByteWriter {
  page = Page.EMPTY;
  length = 0;
  private capacity = 0;
  private readonly beforeGrowing: ((needed: number) => void) | undefined;

  /** `beforeGrowing` may throw, to bound the page. */
  constructor(beforeGrowing?: (needed: number) => void) {
    this.beforeGrowing = beforeGrowing;
  }

  /** Makes room for `count` more bytes, and gives the offset of the first. */
  reserve(count: number): number {
    if (this.length + count > this.capacity) this.grow(this.length + count);
    return this.length;
  }

  /** Like `reserve`, but also counts the bytes as written. */
  claim(count: number): number {
    const at = this.reserve(count);
    this.length = at + count;
    return at;
  }

  byte(value: number): void {
    const at = this.claim(1);
    this.page.bytes[at] = value;
  }

  int32(value: number): void {
    const at = this.claim(4);
    this.page.view.setInt32(at, value, true);
  }

  raw(bytes: Uint8Array): void {
    const at = this.claim(bytes.length);
    this.page.bytes.set(bytes, at);
  }

  padToWord(): void {
    const at = this.reserve(4);
    this.page.view.setInt32(at, 0);
    this.length = at + (-at & 3);
  }

  /** What has been written, valid until the next write. */
  written(): Buffer {
    return this.page.bytes.subarray(0, this.length);
  }

  private grow(needed: number): void {
    this.beforeGrowing?.(needed);
    const old = this.written();
    this.capacity = Math.max(needed, 2 * this.capacity, FIRST_CAPACITY);
    this.page = Page.allocate(this.capacity);
    this.page.bytes.set(old);
  }
}

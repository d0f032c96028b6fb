import { ByteWriter } from "./byte-writer.ts";
import { ESCAPE, KeyTag } from "./key-format.ts";
import type { Page } from "./page.ts";

const double = new DataView(new ArrayBuffer(8));

/** Rebuilds the keys whose canonical form is exact. */
export class KeyDecoder {
  private readonly units = new ByteWriter();
  private page!: Page;
  private at = 0;
  private end = 0;

  decode(page: Page, startWord: number, wordCount: number): unknown {
    if (this.page !== page) this.page = page;
    this.at = 4 * startWord;
    this.end = 4 * (startWord + wordCount);
    if (page.bytes[this.at] === KeyTag.string && isPlainText(page.words, startWord, wordCount)) {
      const padding = Math.clz32(page.words[startWord + wordCount - 1]) >> 3;
      return page.ascii(this.at + 1, this.end - padding);
    }
    return this.any(this.byte());
  }

  /** The zeros that were cut from the key's end read as if they were there. */
  private byte(): number {
    return this.at++ < this.end ? this.page.bytes[this.at - 1] : 0;
  }

  private int32(): number {
    return (this.byte() << 24) | (this.byte() << 16) | (this.byte() << 8) | this.byte();
  }

  private any(tag: number): unknown {
    switch (tag) {
      case KeyTag.number:
        return this.number();
      case KeyTag.string:
        return this.text();
      case KeyTag.array: {
        const items: unknown[] = [];
        for (let next = this.byte(); next !== KeyTag.end; next = this.byte()) items.push(this.any(next));
        return items;
      }
      case KeyTag.object: {
        const entries: [string, unknown][] = [];
        while (this.byte() !== KeyTag.end) entries.push([this.text(), this.any(this.byte())]);
        return Object.fromEntries(entries);
      }
      case KeyTag.date:
        return new Date(this.number());
      case KeyTag.null:
        return null;
      case KeyTag.undefined:
        return undefined;
      default:
        return tag === KeyTag.true;
    }
  }

  private number(): number {
    const high = this.int32();
    const negative = ~high >> 31;
    double.setInt32(0, high ^ (negative | 0x80000000));
    double.setInt32(4, this.int32() ^ negative);
    return double.getFloat64(0);
  }

  private text(): string {
    const { page, at: start, end: limit } = this;
    const { bytes } = page;
    let end = start;
    while (end < limit && bytes[end] > ESCAPE && bytes[end] < 0x80) end++;
    if (end < limit && bytes[end] !== KeyTag.end) return this.codeUnits();
    this.at = end + 1;
    return page.ascii(start, end);
  }

  private codeUnits(): string {
    const { end, units } = this;
    const { bytes } = this.page;
    let { at } = this;
    units.reserve(2 * (end - at));
    const { view } = units.page;
    let size = 0;
    for (; at < end && bytes[at] !== KeyTag.end; size += 2) {
      let code = bytes[at++];
      if (code === ESCAPE) code = bytes[at++] - 1;
      else if (code >= 0xe0) code = ((code & 0x0f) << 12) | ((bytes[at++] & 0x3f) << 6) | (bytes[at++] & 0x3f);
      else if (code >= 0x80) code = ((code & 0x1f) << 6) | (bytes[at++] & 0x3f);
      view.setUint16(size, code, true);
    }
    this.at = at + 1;
    return units.page.utf16(0, size);
  }
}

/** Whether no byte is beyond ASCII or an escape, tested four at a time. */
function isPlainText(words: Int32Array, start: number, count: number): boolean {
  let flags = 0;
  for (let i = start; i < start + count; i++) {
    const zeroAtEscapes = words[i] ^ 0x01010101;
    flags |= words[i] | ((zeroAtEscapes - 0x01010101) & ~zeroAtEscapes);
  }
  return (flags & 0x80808080) === 0;
}

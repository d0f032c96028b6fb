import { isAscii, isUtf8, transcode } from "node:buffer";
import { TextDecoder } from "node:util";
import { KB } from "../../../common/units.ts";
import { CR, LF } from "./lines.ts";

/** Small enough that a chunk's records die young and stay in the processor's cache. */
const CHUNK_SIZE = 64 * KB;
const REPLACEMENT = "\ufffd";
/** Stands for invalid bytes. No valid text decodes to a lone surrogate, so `isWellFormed` finds the record. */
const DAMAGE = "\ud800";

/** Whether decoding can start at any line end: true of UTF-8 and of the encodings with one byte a character. */
export function isSeekable(encoding: string): boolean {
  return /^(utf-8|windows-|iso-8859-|koi8-|macintosh|x-mac-|ibm866)/.test(encoding);
}

/** Turns bytes in a seekable encoding into chunks of text. */
export class Decoder {
  /** Whether it has met invalid bytes, so that records need checking. */
  hasMetDamage = false;

  /** A chunk ends with a line if it can, and never inside a character or a CRLF. */
  async *decode(source: AsyncIterable<Uint8Array>, encoding: string): AsyncGenerator<string> {
    const legacy = encoding === "utf-8" ? undefined : new TextDecoder(encoding);
    // Without `stream`, Node 20 reads windows-1252 as ISO 8859-1, and loses the euro sign and curly quotes.
    const decode = (bytes: Buffer): string =>
      legacy ? this.#mark(legacy.decode(bytes, { stream: true })) : this.#decodeUtf8(bytes);
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of source) {
      let next: Buffer = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      if (rest.length > 0) {
        // Only the line that spans two reads is copied.
        const end = next.indexOf(LF) + 1;
        if (end > 0 && rest.length + end <= 2 * CHUNK_SIZE) {
          yield decode(Buffer.concat([rest, next.subarray(0, end)]));
          next = next.subarray(end);
        } else next = Buffer.concat([rest, next]);
      }
      for (rest = next; rest.length > CHUNK_SIZE;) {
        const end = rest.lastIndexOf(LF, CHUNK_SIZE - 1) + 1 || boundaryNear(rest, CHUNK_SIZE);
        yield decode(rest.subarray(0, end));
        rest = rest.subarray(end);
      }
    }
    if (rest.length > 0) yield decode(rest);
  }

  #decodeUtf8(bytes: Buffer): string {
    if (isAscii(bytes)) return bytes.toString("latin1");
    // On Node 20 this is four to eight times as fast as toString or TextDecoder.
    if (isUtf8(bytes)) return transcode(bytes, "utf8", "utf16le").toString("utf16le");
    const aroundRealReplacements = bytes.toString("latin1").split("\xef\xbf\xbd");
    return aroundRealReplacements.map((part) => this.#mark(Buffer.from(part, "latin1").toString())).join(REPLACEMENT);
  }

  #mark(text: string): string {
    if (!text.includes(REPLACEMENT)) return text;
    this.hasMetDamage = true;
    return text.replaceAll(REPLACEMENT, DAMAGE);
  }
}

function boundaryNear(bytes: Buffer, index: number): number {
  if (bytes[index] === LF && bytes[index - 1] === CR) return index + 1;
  for (let end = index; end > index - 4; end--) if ((bytes[end] & 0xc0) !== 0x80) return end;
  return index;
}

const QUOTE = 34;
const OPEN_ARRAY = 91;
const CLOSE_ARRAY = 93;
const OPEN_OBJECT = 123;
const CLOSE_OBJECT = 125;
export const UNFINISHED = -1;
const BACKSLASH = 92;
const BYTE_ORDER_MARK = 0xfeff;

const END_OF_WORD = /[\s,:"[\]{}]/g;

export function isContainer(code: number): boolean {
  return code === OPEN_OBJECT || code === OPEN_ARRAY;
}

/** Skips JSON's white space, and the byte order marks that joining files leaves behind. */
export function skipSpace(text: string, at: number): number {
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code !== 32 && code !== 10 && code !== 13 && code !== 9 && code !== BYTE_ORDER_MARK) break;
  }
  return at;
}

/** Finds where the value at `start` ends, by its brackets and quotes alone. `JSON.parse` judges what is inside. */
export function valueEnd(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) return stringEnd(text, start);
  if (!isContainer(first)) {
    END_OF_WORD.lastIndex = start + 1;
    return END_OF_WORD.exec(text)?.index ?? UNFINISHED;
  }
  for (let at = start, depth = 0; at < text.length;) {
    const code = text.charCodeAt(at);
    at = code === QUOTE ? stringEnd(text, at) : at + 1;
    if (at === UNFINISHED) break;
    if (isContainer(code)) depth++;
    else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && --depth === 0) return at;
  }
  return UNFINISHED;
}

function stringEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return UNFINISHED;
}

/** Whether the array or object that starts a text ends within `maxLength`, with more after it. Holds only one chunk. */
export async function isFirstValueFollowed(chunks: AsyncIterable<string>, maxLength: number): Promise<boolean> {
  const nesting: Nesting = { depth: 0, isInString: false, overhang: 0 };
  let length = 0;
  let isClosed = false;
  for await (const text of chunks) {
    const end: number = isClosed ? 0 : closeIn(text, nesting);
    isClosed = end !== UNFINISHED;
    if (isClosed && skipSpace(text, end) < text.length) return true;
    if (!isClosed && (length += text.length) > maxLength) return false;
  }
  return false;
}

interface Nesting {
  depth: number;
  isInString: boolean;
  /** 1 if the last chunk ended in a backslash, which protects the start of the next. */
  overhang: number;
}

/** Goes on from where the last chunk ended, and gives the index after the outermost closing bracket. */
function closeIn(text: string, nesting: Nesting): number {
  let { depth, isInString, overhang: at } = nesting;
  while (at < text.length) {
    const code = text.charCodeAt(at++);
    if (code === QUOTE) isInString = !isInString;
    else if (code < OPEN_ARRAY) continue;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (isContainer(code)) depth++;
    else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && --depth === 0) return at;
  }
  Object.assign(nesting, { depth, isInString, overhang: at - text.length });
  return UNFINISHED;
}

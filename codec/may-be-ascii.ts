/** A glance at three characters, which spares text in other scripts a failed attempt at the form for ASCII. */
export const mayBeAscii = (text: string): boolean =>
  (text.charCodeAt(0) | text.charCodeAt(text.length >> 1) | text.charCodeAt(text.length - 1)) < 0x80;

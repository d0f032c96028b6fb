const INSERTION_SORT_BELOW = 24;
const RADIX_SORT_FROM = 512;

/** Sorts ranges of addresses, stably, by one unsigned word each. */
export class WordSort {
  readonly addresses: Int32Array;
  readonly words: Int32Array;
  private readonly spareAddresses: Int32Array;
  private readonly spareWords: Int32Array;
  private readonly counts = new Int32Array(256);

  constructor(addresses: Int32Array) {
    this.addresses = addresses;
    this.words = new Int32Array(addresses.length);
    this.spareAddresses = new Int32Array(addresses.length);
    this.spareWords = new Int32Array(addresses.length);
  }

  /** `varying` has the bits in which the range's words differ. */
  sort(start: number, end: number, varying: number): void {
    if (end - start < INSERTION_SORT_BELOW) return this.insertionSort(start, end);
    // A short range would spend most of its time on 256 counters, so it takes narrower digits.
    const mask = end - start < RADIX_SORT_FROM ? 63 : 255;
    for (let left = varying; left !== 0;) {
      const shift = 31 - Math.clz32(left & -left);
      this.countDigits(start, end, shift, mask);
      this.scatter(start, end, shift, mask);
      left &= ~(mask << shift);
    }
  }

  private insertionSort(start: number, end: number): void {
    const { addresses, words } = this;
    for (let i = start + 1; i < end; i++) {
      const word = words[i];
      const address = addresses[i];
      let to = i;
      for (; to > start && words[to - 1] >>> 0 > word >>> 0; to--) {
        words[to] = words[to - 1];
        addresses[to] = addresses[to - 1];
      }
      words[to] = word;
      addresses[to] = address;
    }
  }

  private countDigits(start: number, end: number, shift: number, mask: number): void {
    const { addresses, words, spareAddresses, spareWords, counts } = this;
    for (let digit = 0; digit <= mask; digit++) counts[digit] = 0;
    for (let i = start; i < end; i++) {
      counts[((spareWords[i] = words[i]) >>> shift) & mask]++;
      spareAddresses[i] = addresses[i];
    }
  }

  private scatter(start: number, end: number, shift: number, mask: number): void {
    const { addresses, words, spareAddresses, spareWords, counts } = this;
    for (let digit = 0, next = start; digit <= mask; digit++) {
      next += counts[digit];
      counts[digit] = next - counts[digit];
    }
    for (let i = start; i < end; i++) {
      const to = counts[(spareWords[i] >>> shift) & mask]++;
      words[to] = spareWords[i];
      addresses[to] = spareAddresses[i];
    }
  }
}

import { compareKeys } from "../../codec/keys.ts";

/** A sort key, and the record that has it. */
export type Ranked<T> = [key: unknown, record: T];

/** Keeps the first `n` of all that it is offered, as a stable sort would order them, in room for about `2n`. */
export class TopK<T> {
  private readonly n: number;
  private readonly direction: 1 | -1;
  private kept: Ranked<T>[] = [];
  private last: Ranked<T> | undefined = undefined;

  constructor(n: number, direction: 1 | -1) {
    this.n = n;
    this.direction = direction;
  }

  wants(key: unknown): boolean {
    return this.last === undefined || this.direction * compareKeys(key, this.last[0]) < 0;
  }

  add(entry: Ranked<T>): void {
    if (this.kept.push(entry) > 2 * this.n) this.last = this.sorted().at(-1);
  }

  sorted(): Ranked<T>[] {
    this.kept = this.kept.sort((a, b) => this.direction * compareKeys(a[0], b[0])).slice(0, this.n);
    return this.kept;
  }
}

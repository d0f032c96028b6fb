import { ClosureError, UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";

export type Merge<T> = (total: T, amount: T) => T;

function refuseAmount(type: string, amount: unknown): never {
  throw new UsageError(
    `This accumulator adds ${type}s, but got ${excerpt(amount)}. For other values, give sc.accumulator a merge function.`,
  );
}

/** What an accumulator with no merge function does. */
function sum<T>(total: T, amount: T): T {
  return typeof amount === typeof total
    ? (((total as number) + (amount as number)) as T)
    : refuseAmount(typeof total, amount);
}

/** Such as "a number" or "an array". `undefined` goes with anything. */
function sortOf(value: unknown): string | undefined {
  if (value === null || value === undefined) return undefined;
  if (typeof value !== "object") return `a ${typeof value}`;
  return Array.isArray(value)
    ? "an array"
    : value instanceof Set
      ? "a Set"
      : value instanceof Map
        ? "a Map"
        : "an object";
}

/** A total that tasks add to, and that the job reads once an action has finished. */
export class Accumulator<T> {
  /** @internal */
  readonly id: number;
  /** @internal */
  readonly merge: Merge<T> | undefined;
  /** @internal */
  readonly holds: string | undefined;
  #total: T;

  /** @internal */
  constructor(id: number, zero: T, merge?: Merge<T>) {
    this.id = id;
    this.merge = merge;
    this.holds = sortOf(zero);
    this.#total = zero;
    if (!merge && typeof zero !== "number" && typeof zero !== "bigint")
      throw new UsageError(`accumulator needs a merge function for a zero such as ${excerpt(zero)}.`);
  }

  /** Adds to the total, in a task or in the job. */
  add(amount: T): void {
    this.#total = (this.merge ?? sum)(this.#total, amount);
  }

  /** The total so far. Only the job can read it. */
  get value(): T {
    return this.#total;
  }
}

/** V8 cuts a string of this length or more from another by pointing into it, which keeps all of that one alive. */
const MIN_SLICE_LENGTH = 13;

/** An accumulator's stand-in in a task. It leaves out the zero, which the driver counts once. */
export class TaskAccumulator {
  readonly id: number;
  merge: Merge<unknown> = sum;
  isEmpty = true;
  amount: unknown = undefined;
  private readonly holds: string | undefined;
  private readonly copy: (amount: unknown) => unknown;

  constructor(id: number, holds: string | undefined, copy: (amount: unknown) => unknown) {
    this.id = id;
    this.holds = holds;
    this.copy = copy;
  }

  add(amount: unknown): void {
    this.amount = this.isEmpty ? this.first(amount) : this.merge(this.amount, this.detached(amount));
    this.isEmpty = false;
  }

  get value(): never {
    throw new ClosureError("A task cannot read an accumulator's value. Read it in the job, after an action.");
  }

  /** The total must keep neither an object that a generator may refill, nor the chunk of input behind a line. */
  private detached(amount: unknown): unknown {
    const isShared = typeof amount === "string" ? amount.length >= MIN_SLICE_LENGTH : typeof amount === "object";
    return isShared ? this.copy(amount) : amount;
  }

  private first(amount: unknown): unknown {
    if (this.merge === sum) return sum(this.holds === "a bigint" ? 0n : 0, amount);
    if (this.holds && (sortOf(amount) ?? this.holds) !== this.holds)
      throw new UsageError(
        `This accumulator holds ${this.holds}, but got ${excerpt(amount)}. Its merge function also joins the tasks' totals, so add ${this.holds} with that in it.`,
      );
    // `merge` may change its first argument, which must not be the caller's own object.
    return this.copy(amount);
  }
}

import type { InlineOutput, StoredOutput, Tally } from "../../plan/task/outcome.ts";
import type { RDD } from "../../rdd/rdd.ts";

/** What one task left behind for one partition. */
export interface Product {
  readonly output: StoredOutput | InlineOutput;
  /** The ledger's revision when the task was planned. */
  readonly revision: number;
  readonly worker: string;
  /** What computing it added to accumulators, until an action claims that. */
  readonly tallies: readonly Tally[];
  readonly isClaimed?: boolean;
  readonly isLost?: boolean;
  /** How often it has been found missing or damaged. */
  readonly losses: number;
}

/** The products of one stage, or of one cached RDD, by task or partition. */
export interface Shelf {
  readonly key: string;
  /** The RDD that they are computed from. */
  readonly source: RDD<unknown>;
  /** The RDD that is computed from them. */
  readonly reader: RDD<unknown>;
  readonly products: Map<number, Product>;
}

export const storedOutputOf = (product: Product): StoredOutput => product.output as StoredOutput;

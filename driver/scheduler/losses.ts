import pMap from "p-map";
import { RunError } from "../../common/errors.ts";
import type { ObjectStore } from "../../io/stores/object-store.ts";
import { MAX_LOSSES } from "../policies/retry.ts";
import { ignore } from "../promises.ts";
import type { Ledger } from "./ledger.ts";
import type { Product, Shelf } from "./shelf.ts";

const LOOKS_AT_ONCE = 32;

const uriOf = ({ output, isLost }: Product): string | undefined =>
  !isLost && "uri" in output && output.offsets[output.offsets.length - 1] > 0 ? output.uri : undefined;

/** Withdraws products whose objects are gone or damaged, so that they are computed again. */
export class Losses {
  private readonly ledger: Ledger;
  private readonly store: ObjectStore;
  private readonly surveys = new Map<string, Promise<void>>();

  constructor(ledger: Ledger, store: ObjectStore) {
    this.ledger = ledger;
    this.store = store;
  }

  /** `uri` is on one of the shelves, unless another reader has already reported it. */
  async report(shelves: readonly Shelf[], uri: string, message: string): Promise<void> {
    for (const shelf of shelves) {
      for (const [index, product] of shelf.products) {
        if (uriOf(product) !== uri) continue;
        if (product.losses >= MAX_LOSSES)
          throw new RunError(`${message} It was computed ${MAX_LOSSES + 1} times, and lost each time.`);
        this.ledger.lose({ shelf, index });
        if (!this.surveys.has(shelf.key))
          this.surveys.set(
            shelf.key,
            this.survey(shelf)
              .catch(ignore)
              .finally(() => this.surveys.delete(shelf.key)),
          );
      }
      await this.surveys.get(shelf.key);
    }
  }

  /** A reader stops at its first missing block. If many are gone, finding them that way would take as many rounds. */
  private async survey(shelf: Shelf): Promise<void> {
    const look = async ([index, product]: [number, Product]): Promise<void> => {
      const uri = uriOf(product);
      if (uri && !(await this.store.stat(uri)) && uriOf(shelf.products.get(index)!) === uri)
        this.ledger.lose({ shelf, index });
    };
    await pMap([...shelf.products], look, { concurrency: LOOKS_AT_ONCE });
  }
}

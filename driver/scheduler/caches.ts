import type { ObjectStore } from "../../io/stores/object-store.ts";
import { countOf } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";
import { ignore } from "../promises.ts";
import type { Ledger } from "./ledger.ts";
import { type Shelf, storedOutputOf } from "./shelf.ts";

/** The shelves of cached and checkpointed RDDs. */
export class Caches {
  private readonly ledger: Ledger;
  private readonly store: ObjectStore;
  private readonly shelves = new WeakMap<RDD<unknown>, Shelf>();
  private readonly timesDropped = new WeakMap<RDD<unknown>, number>();
  private readonly uncut = new Set<RDD<unknown>>();

  constructor(ledger: Ledger, store: ObjectStore) {
    this.ledger = ledger;
    this.store = store;
  }

  shelfOf(rdd: RDD<unknown>): Shelf {
    let shelf = this.shelves.get(rdd);
    if (!shelf) {
      const key = `cache ${rdd.node.fingerprint}/${this.timesDropped.get(rdd) ?? 0}`;
      this.shelves.set(rdd, (shelf = this.ledger.shelf(key, rdd, rdd)));
    }
    return shelf;
  }

  drop(rdd: RDD<unknown>): void {
    const shelf = this.shelfOf(rdd);
    this.shelves.delete(rdd);
    this.timesDropped.set(rdd, (this.timesDropped.get(rdd) ?? 0) + 1);
    this.ledger.forget(shelf);
    this.ledger.withdrawals++;
    // What this misses goes when the run ends.
    this.store.delete(Array.from(shelf.products.values(), (product) => storedOutputOf(product).uri)).catch(ignore);
  }

  checkpoint(rdd: RDD<unknown>): void {
    this.uncut.add(rdd);
  }

  /** Cuts the lineage behind each checkpoint that now holds all its partitions. */
  cutFinished(): void {
    for (const rdd of this.uncut) {
      if (!rdd.node.size || this.shelfOf(rdd).products.size < countOf(rdd)) continue;
      rdd.node.isCut = true;
      this.uncut.delete(rdd);
    }
  }
}

import type { Tally } from "../../plan/task/outcome.ts";
import { parentsFirst, parentsOf } from "../../rdd/lineage.ts";
import type { RDD } from "../../rdd/rdd.ts";
import type { Journal } from "../run/journal.ts";
import { Revisions } from "./revisions.ts";
import type { Product, Shelf } from "./shelf.ts";

export interface Place {
  readonly shelf: Shelf;
  readonly index: number;
}

interface Entry {
  readonly shelf: string;
  readonly index: number;
  /** The fingerprint of the shelf's reader. */
  readonly reader: string;
  readonly product: Product;
}

export const keyOf = ({ shelf, index }: Place): string => `${shelf.key} ${index}`;

/** The journalled record of what tasks have produced: which attempt won, and whether its output still stands. */
export class Ledger {
  readonly revisions: Revisions;
  /** Goes up when a product stops being usable, so that a plan made before can tell. */
  withdrawals = 0;
  /** How many products this driver has taken in. */
  acceptedHere = 0;
  private readonly journal: Journal;
  private readonly products = new Map<string, Map<number, Product>>();
  private readonly unclaimed = new Map<string, Entry>();

  constructor(journal: Journal) {
    this.journal = journal;
    this.revisions = new Revisions(journal);
    for (const [key, entry] of journal.recall<Entry>("product")) this.index(key, entry);
  }

  shelf(key: string, source: RDD<unknown>, reader: RDD<unknown>): Shelf {
    return { key, source, reader, products: this.productsOf(key) };
  }

  /** The product at a place, unless it is lost or out of date. */
  usable(shelf: Shelf, index: number): Product | undefined {
    const product = shelf.products.get(index);
    return product && !product.isLost && this.isCurrent(shelf, product.revision) ? product : undefined;
  }

  isCurrent(shelf: Shelf, revision: number): boolean {
    return revision >= this.revisions.floorOf(shelf.source);
  }

  /** Takes in a winner's product. It throws if that changes what an action has already exposed. */
  accept(place: Place, fresh: Omit<Product, "losses">): void {
    const { shelf, index } = place;
    const old = shelf.products.get(index);
    if (old && this.isCurrent(shelf, old.revision) && digestOf(old) !== digestOf(fresh)) {
      this.revisions.change(shelf.reader);
      this.withdrawals++;
    }
    const claim = old?.isClaimed ? { isClaimed: true, tallies: [] } : {};
    this.write(place, { ...fresh, losses: old?.losses ?? 0, ...claim });
    this.acceptedHere++;
  }

  lose(place: Place): void {
    const product = place.shelf.products.get(place.index)!;
    this.write(place, { ...product, isLost: true, losses: product.losses + 1 });
    this.withdrawals++;
  }

  /** Keeps later drivers from using what is on a shelf. */
  revoke(shelf: Shelf): void {
    for (const index of shelf.products.keys()) this.journal.record("product", keyOf({ shelf, index }), undefined);
    this.forget(shelf);
  }

  /** Frees the memory of a shelf that will not be read again. */
  forget(shelf: Shelf): void {
    this.products.delete(shelf.key);
    for (const index of shelf.products.keys()) this.unclaimed.delete(keyOf({ shelf, index }));
  }

  /** The tallies of the products behind `last` that no action has had yet, in an order that timing does not change. */
  claimTallies(last: RDD<unknown>): Tally[] {
    if (this.unclaimed.size === 0) return [];
    const ranks = new Map(parentsFirst(last, parentsOf).map(({ node }, rank) => [node.fingerprint, rank]));
    const claimed = [...this.unclaimed].filter(([, { reader }]) => ranks.has(reader));
    claimed.sort(
      ([, a], [, b]) =>
        ranks.get(a.reader)! - ranks.get(b.reader)! || a.shelf.localeCompare(b.shelf) || a.index - b.index,
    );
    for (const [key, entry] of claimed)
      this.record(key, { ...entry, product: { ...entry.product, tallies: [], isClaimed: true } });
    return claimed.flatMap(([, { product }]) => product.tallies);
  }

  private write(place: Place, product: Product): void {
    const { shelf, index } = place;
    this.record(keyOf(place), { shelf: shelf.key, index, reader: shelf.reader.node.fingerprint, product });
  }

  private record(key: string, entry: Entry): void {
    this.journal.record("product", key, entry);
    this.index(key, entry);
  }

  private index(key: string, entry: Entry): void {
    this.productsOf(entry.shelf).set(entry.index, entry.product);
    if (entry.product.tallies.length > 0 && !isResult(entry.shelf)) this.unclaimed.set(key, entry);
    else this.unclaimed.delete(key);
  }

  private productsOf(shelf: string): Map<number, Product> {
    let products = this.products.get(shelf);
    if (!products) this.products.set(shelf, (products = new Map()));
    return products;
  }
}

export const resultShelfKey = (round: string): string => `result ${round}`;

/** A result's tallies belong to its own round alone. */
const isResult = (shelf: string): boolean => shelf.startsWith(resultShelfKey(""));

const digestOf = ({ output }: Pick<Product, "output">): number | undefined =>
  "digest" in output ? output.digest : undefined;

import { RunError } from "../../common/errors.ts";
import { parentsFirst, parentsOf } from "../../rdd/lineage.ts";
import { labelOf } from "../../rdd/node.ts";
import type { RDD } from "../../rdd/rdd.ts";
import type { Journal } from "../run/journal.ts";

/**
 * Keeps a run from mixing two versions of an RDD. A lost output can come back different, if a callback is random or
 * reads the world. That starts a new revision, and whatever was computed from the RDD in an older one is out of date.
 */
export class Revisions {
  current: number;
  private readonly journal: Journal;
  /** The revision in which an RDD last changed, by its fingerprint. */
  private readonly changes: Map<string, number>;
  private floors = new WeakMap<RDD<unknown>, number>();
  /** By fingerprint. A replay would not show them all, since it skips the actions inside `sc.once`. */
  private readonly exposed: Set<string>;

  constructor(journal: Journal) {
    this.journal = journal;
    this.changes = journal.recall("change");
    this.exposed = new Set(journal.recall("exposed").keys());
    this.current = Math.max(0, ...this.changes.values());
  }

  /** The oldest revision in which `last` had the records that it has now. */
  floorOf(last: RDD<unknown>): number {
    if (this.current === 0) return 0;
    const { floors } = this;
    if (!floors.has(last)) {
      for (const rdd of parentsFirst(last, (child) => parentsOf(child).filter((parent) => !floors.has(parent)))) {
        const own = this.changes.get(rdd.node.fingerprint) ?? 0;
        floors.set(
          rdd,
          parentsOf(rdd).reduce((floor, parent) => Math.max(floor, floors.get(parent)!), own),
        );
      }
    }
    return floors.get(last)!;
  }

  /** Notes that the job, or the world, has seen something computed from `last`. */
  expose(last: RDD<unknown>): void {
    const isHidden = ({ node }: RDD<unknown>): boolean => !this.exposed.has(node.fingerprint);
    for (const { node } of parentsFirst(last, (child) => parentsOf(child).filter(isHidden))) {
      this.exposed.add(node.fingerprint);
      this.journal.record("exposed", node.fingerprint, true);
    }
  }

  /** Throws if it is too late for `rdd` to change. */
  change(rdd: RDD<unknown>): void {
    if (this.exposed.has(rdd.node.fingerprint))
      throw new RunError(
        `Stored records of ${labelOf(rdd.node)} were lost and came out different when they were computed again, ` +
          "after an action had used the old ones. Make the callbacks before it give the same records each time, " +
          "or save that data and read it back.",
      );
    this.changes.set(rdd.node.fingerprint, ++this.current);
    this.journal.record("change", rdd.node.fingerprint, this.current);
    this.floors = new WeakMap();
  }
}

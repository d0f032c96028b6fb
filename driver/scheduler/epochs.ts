import { RunError } from "../../common/errors.ts";
import { parentsFirst } from "../../common/parents-first.ts";
import { labelText } from "../../plan/label.ts";
import type { Input } from "../../plan/node.ts";
import type { Journal } from "../run/journal.ts";

/**
 * Keeps a run from mixing two versions of an RDD. A lost output can come back different, if a callback is random or
 * reads the world. That starts a new epoch, and whatever was computed from the RDD in an older one is out of date.
 */
export class Epochs {
  current: number;
  private readonly journal: Journal;
  /** The epoch in which a node or a shuffle last changed, by its id. */
  private readonly changes: Map<string, number>;
  private floors = new WeakMap<Input, number>();
  /** By id. A replay would not show them all, since it skips the actions inside `sc.once`. */
  private readonly exposed: Set<string>;

  constructor(journal: Journal) {
    this.journal = journal;
    this.changes = journal.recall("change");
    this.exposed = new Set(journal.recall("exposed").keys());
    this.current = Math.max(0, ...this.changes.values());
  }

  /** Whether `last` still has the records that it had in `epoch`. */
  isCurrent(last: Input, epoch: number): boolean {
    if (epoch === this.current) return true;
    const { floors } = this;
    if (!floors.has(last)) {
      for (const node of parentsFirst(last, ({ inputs }) => inputs.filter((input) => !floors.has(input)))) {
        let floor = this.changes.get(node.id) ?? 0;
        for (const input of node.inputs) floor = Math.max(floor, floors.get(input)!);
        floors.set(node, floor);
      }
    }
    return epoch >= floors.get(last)!;
  }

  /** Notes that the job, or the world, has seen something computed from `last`. */
  expose(last: Input): void {
    for (const { id } of parentsFirst(last, ({ inputs }) => inputs.filter(({ id }) => !this.exposed.has(id)))) {
      this.exposed.add(id);
      this.journal.record("exposed", id, true);
    }
  }

  /** Starts an epoch in which `node` has other records. Throws if it is too late for that. */
  change({ id, label }: Input): void {
    if (this.exposed.has(id))
      throw new RunError(
        `Stored records of ${labelText(label)} were lost and came out different when they were computed again, ` +
          "after an action had used the old ones. Make the callbacks before it give the same records each time, " +
          "or save that data and read it back.",
      );
    this.changes.set(id, ++this.current);
    this.journal.record("change", id, this.current);
    this.floors = new WeakMap();
  }
}

import { type Blob, blobOf } from "../../closure/blob.ts";
import type { ClassTable } from "../../codec/classes.ts";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import type { Pass } from "../../plan/node.ts";
import type { Journal } from "../run/journal.ts";

/** What passes have found. It is journalled, so that every task of a run is given the same. */
export class PassResults {
  private readonly journal: Journal;
  private readonly classes: ClassTable;
  private readonly blobs: Map<string, Blob>;

  constructor(journal: Journal, classes: ClassTable) {
    this.journal = journal;
    this.classes = classes;
    this.blobs = journal.recall("pass");
  }

  blobOf({ node }: Pass): Blob | undefined {
    return this.blobs.get(node.id);
  }

  valueOf(pass: Pass): unknown {
    const blob = this.blobOf(pass);
    return blob && decodeValue(blob.bytes, this.classes);
  }

  record({ node }: Pass, value: unknown): void {
    const blob = blobOf(encodeValue(value, this.classes));
    this.blobs.set(node.id, blob);
    this.journal.record("pass", node.id, blob);
  }
}

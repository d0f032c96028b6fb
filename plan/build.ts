// Makes the nodes of a plan, each from its inputs.
import type { Blob } from "../closure/blob.ts";
import type { Label } from "./label.ts";
import { cheaperGrid, gridFor } from "./merge-grid.ts";
import type { Input, Operation, PlanNode, Shuffle } from "./node.ts";
import { sizeAfter } from "./partitions.ts";
import { passFor } from "./passes.ts";

/** What a source reads. */
export interface Listing<Split = unknown> {
  /** Plain data, one for each partition. */
  readonly splits: readonly Split[];
  readonly bytes: number;
  /** The identity of each file that is read, which a save must not destroy. */
  readonly inputs?: readonly string[];
}

const distinct = (...lists: (readonly Blob[])[]): readonly Blob[] =>
  Object.freeze([...new Map(lists.flat().map((blob) => [blob.hash, blob])).values()]);

export function planNode(
  id: string,
  operation: Operation,
  inputs: readonly Input[],
  listing?: Listing,
  classes: readonly Blob[] = [],
): PlanNode {
  const size = listing ? { partitions: listing.splits.length, bytes: listing.bytes } : sizeAfter(operation, inputs);
  return Object.freeze({
    ...operation,
    ...size,
    id,
    inputs: Object.freeze(inputs),
    classes: distinct(...inputs.map((input) => input.classes), classes, operation.classes),
    splits: listing && Object.freeze(listing.splits),
    pass: passFor(operation.operator, { id, label: operation.label }, inputs[0] as PlanNode),
  });
}

export function planShuffle(
  id: string,
  label: Label,
  input: PlanNode,
  { partitions, routing, combine }: Pick<Shuffle, "partitions" | "routing" | "combine">,
  alwaysMerge: boolean,
): Shuffle {
  const { partitions: mappers, bytes } = input;
  const choose = alwaysMerge ? gridFor : cheaperGrid;
  return Object.freeze({
    id,
    label,
    inputs: Object.freeze([input] as const),
    partitions,
    bytes,
    routing: Object.freeze(routing),
    combine,
    classes: distinct(
      input.classes,
      combine?.classes ?? [],
      routing.kind === "custom" ? routing.getPartition.ambient : [],
    ),
    grid: mappers > 0 ? Object.freeze(choose(mappers, partitions, bytes)) : undefined,
  });
}

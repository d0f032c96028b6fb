import { partitionOfHash } from "../../codec/key-format.ts";
import { compareRows, type Row } from "../../codec/row.ts";
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { rangeOf } from "../../plan/statistics/range-bounds.ts";
import type { ShuffleOutput } from "../../plan/task/description.ts";
import type { Task } from "../task.ts";

/** Gives the partition for a key. */
export function routerFor({ routing, partitions }: ShuffleOutput, task: Task): (key: Row) => number {
  const { codec } = task.workspace;
  if (routing.kind === "hash") return (key) => partitionOfHash(key.hash(), partitions);
  if (routing.kind === "index") return (key) => codec.key(key) as number;
  if (routing.kind === "range") {
    const bounds = (task.decodeBlob(routing.bounds) as unknown[]).map((bound) => codec.encodeKey(bound).cloneKey());
    return (key) => rangeOf(key, bounds, routing.ascending, compareRows);
  }
  const getPartition = task.restore(routing.id, routing.getPartition, task.root).value as (key: unknown) => number;
  return (key) => {
    const partition = getPartition(codec.key(key));
    if (Number.isInteger(partition) && partition >= 0 && partition < partitions) return partition;
    throw new UsageError(
      `getPartition must give a whole number from 0 to ${partitions - 1}, but gave ${excerpt(partition)} for the key ${excerpt(codec.key(key))}.`,
    );
  };
}

import { KB } from "../../common/units.ts";
import type { Source, TaskDescription } from "../../plan/task/description.ts";

/** Long enough to hide a message and the waking of a process, and too short to unbalance a stage. */
const BATCH_MS = 8;
const MAX_TASKS = 64;
const MAX_STORED_INPUT_BYTES = 64 * KB;

/** How many of a stage's waiting tasks may share a launch. Batches shrink toward the end, so that all slots finish together. */
export function batchSize(recentMs: number, waiting: number, slots: number): number {
  return Math.min(MAX_TASKS, Math.floor(BATCH_MS / recentMs), Math.floor(waiting / (2 * slots)));
}

/** Partitions of a shuffle or a cache differ in size, so a large one may follow any number of quick ones. */
export function looksQuick({ flows }: TaskDescription): boolean {
  return flows.reduce((sum, { source }) => sum + storedBytesOf(source), 0) <= MAX_STORED_INPUT_BYTES;
}

function storedBytesOf(source: Source): number {
  const blocks = source.kind === "shuffle" ? source.blocks : source.kind === "cached" ? [source.block] : [];
  return blocks.reduce((sum, { start, end }) => sum + end - start, 0);
}

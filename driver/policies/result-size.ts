import { getHeapStatistics } from "node:v8";
import { KB, MB } from "../../common/units.ts";
import type { ResultOutput } from "../../plan/task/description.ts";

/** Records take several times more room as objects than as bytes. */
export const MAX_RESULT_BYTES = getHeapStatistics().heap_size_limit / 8;

/** Results this small come in the task's reply, and go into the journal. */
const MAX_INLINE_BYTES = 64 * KB;
const MIN_INLINE_BYTES = 8 * KB;
const MAX_INLINE_BYTES_PER_STAGE = 4 * MB;

export function resultLimits(tasks: number): ResultOutput {
  const inlineBytes = Math.max(MIN_INLINE_BYTES, Math.min(MAX_INLINE_BYTES, MAX_INLINE_BYTES_PER_STAGE / tasks));
  return { kind: "result", inlineBytes, maxBytes: MAX_RESULT_BYTES };
}

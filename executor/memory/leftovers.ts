import { getHeapStatistics } from "node:v8";
import { MB } from "../../common/units.ts";
import { collectGarbage } from "./heap-gauge.ts";

const MAX_SHARE = 0.2;

/** Since the last collection here. */
let leastUsed = Infinity;

function used(): number {
  const { used_heap_size: heap, external_memory: external } = getHeapStatistics();
  return heap + external;
}

/** Call it before a task. V8 does not know the worker's limit, and would keep earlier tasks' garbage past it. */
export function collectLeftovers(memoryMb: number): void {
  const bytes = used();
  leastUsed = Math.min(leastUsed, bytes);
  if (bytes - leastUsed < MAX_SHARE * memoryMb * MB) return;
  collectGarbage();
  // The second waits for the buffers that the first found dead to be freed.
  collectGarbage();
  leastUsed = used();
}

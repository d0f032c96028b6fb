import { availableParallelism } from "node:os";
import { planMemory } from "../../core/task/memory-plan.ts";
import { MB } from "../../core/units.ts";

/** How V8 is set up in each of so many local workers. */
export function workerFlags(workers: number, memoryMb: number): string[] {
  const { semiSpace, oldSpace } = planMemory(memoryMb);
  const flags = [
    `--min-semi-space-size=${Math.min(semiSpace / MB, 16)}`,
    `--max-semi-space-size=${semiSpace / MB}`,
    // With a small heap, each few megabytes of buffers would set off a full collection.
    `--initial-old-space-size=${Math.floor(oldSpace / 3 / MB)}`,
    `--max-old-space-size=${Math.floor(oldSpace / MB)}`,
  ];
  // With no core to spare, a task that goes on in slow code only takes time from the compiler that would speed it up.
  if (workers >= availableParallelism()) flags.push("--no-concurrent-recompilation");
  // Node 20 has no quick optimiser, and would spend its slow one on code that is barely warm.
  if (process.versions.node.startsWith("20.")) flags.push("--interrupt-budget=300000");
  return flags;
}

import { FastNumber, fastParseFloat, fastParseInt } from "./numbers.ts";
import { fastSplit } from "./split.ts";

/**
 * Most jobs split every line and read numbers from it, and V8 leaves compiled code for its runtime on each such call.
 * These stand-ins give the same results. Only for a process that does nothing but run tasks.
 */
export function useFastBuiltIns(): void {
  const parsers = { parseFloat: fastParseFloat, parseInt: fastParseInt };
  Object.assign(String.prototype, { split: fastSplit });
  Object.assign(Number.prototype, { constructor: FastNumber });
  Object.assign(FastNumber, parsers);
  Object.assign(globalThis, parsers, { Number: FastNumber });
}

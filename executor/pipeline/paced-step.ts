import { setTimeout as sleep } from "node:timers/promises";
import type { Sink, Wait } from "../../common/sink.ts";
import type { Pace } from "../../plan/task/description.ts";
import type { OperatorContext } from "../operator-context.ts";

/** Keeps several calls in flight, spaced in time, and delivers their results in the order of the records. */
export function pacedStep(
  call: (record: unknown) => unknown,
  deliver: (result: unknown, record: unknown) => Wait,
  { concurrency, intervalMs }: Pace,
  context: OperatorContext,
): Sink<unknown> {
  const inFlight: { readonly record: unknown; readonly result: Promise<unknown> }[] = [];
  // Even the first call waits its turn, or a run of short tasks would outpace the limit.
  let nextStart = performance.now() + intervalMs;
  // On Lambda, a call that outlived its task would freeze, and wake up in another.
  context.defer(() => Promise.allSettled(inFlight.map(({ result }) => result)));

  async function deliverOldest(): Promise<void> {
    const { record, result } = inFlight.shift()!;
    await deliver(await result, record);
  }

  return {
    async push(given) {
      // With one call at a time, the next record is not made until this one has been delivered.
      const record = concurrency > 1 ? context.keep(given) : given;
      for (let early; (early = nextStart - performance.now()) > 0;) await sleep(early);
      // Timers are good to a millisecond or so. Making up for that much keeps high rates within reach.
      nextStart = Math.max(nextStart, performance.now() - 2) + intervalMs;
      const result = Promise.resolve(call(record));
      result.catch(() => {});
      if (inFlight.push({ record, result }) >= concurrency) await deliverOldest();
    },
    async end() {
      while (inFlight.length > 0) await deliverOldest();
    },
  };
}

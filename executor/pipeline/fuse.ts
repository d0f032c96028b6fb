import { asPair, asRecords, isPromise } from "../../common/record-checks.ts";
import { type Push, pushAll, resumeArray, type Sink } from "../../common/sink.ts";
import type { CallbackOperator } from "../../plan/operator.ts";
import type { Step } from "../../plan/task/description.ts";
import type { PushRows } from "../keyed/keyed-input.ts";
import { recordStepOf } from "../operators/record-wise.ts";
import { isSink, openSink } from "../operators/sinks.ts";
import type { PartitionRef, Task } from "../task.ts";
import { pacedStep } from "./paced-step.ts";
import { isLazy } from "./reused-records.ts";
import { specialise } from "./specialise.ts";
import { filter, flatMap, type Helpers, map } from "./templates.ts";

const LOOPS = { map, filter, flatMap };
/** V8 inlines no deeper than this, so steps further from the output share their code. */
const MAX_SPECIALISED_STEPS = 32;
/** Each step calls the next, so a very long chain starts on a fresh stack every so often. */
const STEPS_PER_STACK = 500;

/** Where records go. `shape` is the same for targets that run the same code. */
export interface Downstream {
  readonly push: Push<unknown>;
  /** Set if it can take pairs that are still rows, which saves decoding them. */
  readonly pushRows?: PushRows;
  readonly shape: string;
}

export function helpersFor(task: Task): Helpers {
  const helpers: Helpers = {
    isPromise,
    asPair,
    resumeArray,
    async later(promise, next) {
      task.awaitedCallbacks = true;
      await next(await promise);
    },
    pushRecords(records, next) {
      if (isPromise(records)) return helpers.later(records, (settled) => helpers.pushRecords(settled, next));
      const items = asRecords(records as Iterable<unknown>);
      task.mayReuseRecords ||= isLazy(items);
      return pushAll(items, next);
    },
  };
  return helpers;
}

/** Chains the steps in front of `target`. Ending the chain ends each step in turn, but not the target. */
export function fuse(
  steps: readonly Step[],
  target: Downstream,
  task: Task,
  ref: PartitionRef,
): Downstream & { end(): Promise<void> } {
  const helpers = helpersFor(task);
  const sinks: Sink<unknown>[] = [];
  let { push, shape } = target;
  for (const [fromEnd, step] of steps.toReversed().entries()) {
    const { operator, context } = task.open(step, ref, fromEnd < MAX_SPECIALISED_STEPS ? shape : "");
    if (fromEnd % STEPS_PER_STACK === STEPS_PER_STACK - 1) push = onFreshStack(push);
    shape = context.codeKey;
    if (step.pace) task.awaitedCallbacks = true;
    if (isSink(operator)) sinks.push(openSink(operator, push, context));
    else {
      const recordStep = recordStepOf(operator as CallbackOperator, context);
      if (step.pace) sinks.push(pacedStep(recordStep, step.pace, push, helpers, context));
      else sinks.push({ push: specialise(LOOPS[recordStep.loop], shape).value(recordStep.fn, push, helpers) });
    }
    push = sinks[fromEnd].push;
  }
  return {
    push,
    pushRows: steps.length === 0 ? target.pushRows : undefined,
    shape,
    async end() {
      for (const sink of sinks.reverse()) await sink.end?.();
    },
  };
}

function onFreshStack(push: Push<unknown>): Push<unknown> {
  return (record) => Promise.resolve().then(() => push(record));
}

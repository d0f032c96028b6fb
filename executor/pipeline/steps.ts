import { crc32 } from "node:zlib";
import { asPair, asRecords, isPromise } from "../../common/checks.ts";
import { type Push, pushAll, resumeArray, type Sink, type Wait } from "../../common/sink.ts";
import type { Transducer } from "../../io/task-context.ts";
import type { Step } from "../../plan/task/description.ts";
import type { PushRows } from "../keyed/keyed-input.ts";
import type { Place, Task } from "../task.ts";
import { isLazy } from "./keeping.ts";
import { pacedStep } from "./paced-step.ts";
import { specialise } from "./specialise.ts";
import { filter, flatMap, type Helpers, map } from "./templates.ts";

const TEMPLATES = { map, filter, flatMap };
/** V8 inlines no deeper than this, so steps further from the output share their code. */
const MAX_SPECIALISED_STEPS = 32;
/** Each step calls the next, so a very long chain starts on a fresh stack every so often. */
const STEPS_PER_STACK = 500;

/** Where records go. `shape` is the same for targets that run the same code. */
export interface Target {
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

function attachPaced(
  step: Step,
  fn: (record: unknown) => unknown,
  next: Push<unknown>,
  task: Task,
  place: Place,
): Sink<unknown> {
  const { pushRecords } = helpersFor(task);
  task.awaitedCallbacks = true;
  const deliver = (result: unknown, record: unknown): Wait => {
    if (step.kind === "filter") return result ? next(record) : undefined;
    return step.kind === "map" ? next(result) : pushRecords(result, next);
  };
  const context = task.contextAt(place);
  return context.keeping(pacedStep(fn, deliver, step.pace!, context));
}

/** Chains the steps in front of `target`. Ending the chain ends each step in turn, but not the target. */
export function fuse(
  steps: readonly Step[],
  target: Target,
  task: Task,
  place: Place,
): Target & { end(): Promise<void> } {
  const helpers = helpersFor(task);
  const sinks: Sink<unknown>[] = [];
  let { push, shape } = target;
  for (const [fromEnd, step] of steps.toReversed().entries()) {
    const isSpecialised = fromEnd < MAX_SPECIALISED_STEPS;
    const { value, codeKey } = task.restore(step.code, place, isSpecialised ? shape : "");
    const fn = value as (record: unknown) => unknown;
    if (fromEnd % STEPS_PER_STACK === STEPS_PER_STACK - 1) push = onFreshStack(push);
    if (step.kind === "transduce" || step.pace) {
      const sink = step.pace
        ? attachPaced(step, fn, push, task, place)
        : (value as Transducer<unknown, unknown>)(push, task.contextAt(place));
      sinks.push(sink);
      [push, shape] = [sink.push, String(crc32(`${codeKey} ${shape}`))];
    } else {
      const template = isSpecialised
        ? specialise(TEMPLATES[step.kind], `${codeKey} ${shape}`)
        : { id: "", value: TEMPLATES[step.kind] };
      [push, shape] = [template.value(fn, push, helpers), template.id];
    }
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

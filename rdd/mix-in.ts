import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";

type Method = (this: unknown, ...args: unknown[]) => unknown;

/**
 * Job files are not type-checked when they run, and ignoring an argument, as in `a.union(b, c)` or `reduce(fn, 0)`,
 * gives a wrong answer. This counts `method.length`, so operators take no default values or rest parameters.
 */
function refusingExtraArguments(name: string, method: Method): Method {
  const { length } = method;
  const allowed = length === 0 ? "no arguments" : `at most ${length} argument${length === 1 ? "" : "s"}`;
  return function (...args) {
    const extra = args.slice(length).find((argument) => argument !== undefined);
    if (extra !== undefined) throw new UsageError(`${name} takes ${allowed}, so it cannot use ${excerpt(extra)}.`);
    return method.apply(this, args);
  };
}

/** Gives a class the members of each family, so that a class with many operators can keep a family to a file. */
export function mixIn(target: Function, families: readonly Function[]): void {
  for (const family of families) {
    const { constructor: _, ...members } = Object.getOwnPropertyDescriptors(family.prototype);
    for (const [name, member] of Object.entries(members)) {
      if (member.value) member.value = refusingExtraArguments(name, member.value);
      Object.defineProperty(target.prototype, name, member);
    }
  }
}

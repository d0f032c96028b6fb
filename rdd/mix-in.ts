import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";

type Family = new () => object;
type Method = (this: unknown, ...args: unknown[]) => unknown;
type AllOf<Families> = Families extends [new () => infer First, ...infer Rest] ? First & AllOf<Rest> : unknown;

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

/** A base class with the methods of each family, so that a class with many operators can keep a family to a file. */
export function mixIn<Families extends Family[]>(...families: Families): new () => AllOf<Families> {
  class Operators {}
  for (const family of families) {
    const { constructor: _, ...methods } = Object.getOwnPropertyDescriptors(family.prototype);
    for (const [name, method] of Object.entries(methods))
      Object.defineProperty(Operators.prototype, name, {
        ...method,
        value: refusingExtraArguments(name, method.value),
      });
  }
  return Operators as new () => AllOf<Families>;
}

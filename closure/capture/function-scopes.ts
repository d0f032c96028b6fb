import type { FunctionSource } from "../analyse/function-source.ts";
import type { Origin } from "../analyse/job-text.ts";
import { type Bundle, HOOKS } from "../bundle-format.ts";
import { peek } from "../contents.ts";
import { type Internals, internalsOf } from "./inspector.ts";

/** The inspector takes milliseconds a function in a large bundle, so what cannot change is asked for only once. */
export class FunctionScopes {
  private readonly reassigned = new Map<string, Bundle["reassigned"][number][]>();
  private readonly lineCount: number;
  private readonly settled = new WeakMap<Function, Internals>();
  private recent = new WeakMap<Function, Internals>();

  constructor({ reassigned, lineCount }: Bundle) {
    this.lineCount = lineCount;
    for (const variable of reassigned)
      if (!this.reassigned.get(variable[0])?.push(variable)) this.reassigned.set(variable[0], [variable]);
  }

  /** Call it whenever the job's code may have run. */
  refresh(): void {
    this.recent = new WeakMap();
  }

  /** The scopes have at least the function's free variables. */
  of(fn: Function, { free, outerThis }: FunctionSource, origin: Origin | undefined): Internals {
    const known = this.settled.get(fn) ?? this.recent.get(fn);
    if (known) return known;
    const internals = internalsOf(fn);
    const names = [...free.keys(), ...(outerThis === undefined ? [] : [HOOKS.this])];
    const variables = names.flatMap((name) => {
      const scope = internals.scopes.find((candidate) => Object.hasOwn(candidate, name));
      return scope ? [[name, peek(scope, name)] as const] : [];
    });
    this.recent.set(fn, internals);
    if (!origin || !internals.position) return internals;
    const line = internals.position.line % this.lineCount;
    const isReassigned = (name: string): boolean =>
      this.reassigned.get(name)?.some(([, first, last]) => first <= line && line <= last) ?? false;
    // A variable that is `undefined` may be waiting for its declaration to run.
    if (variables.every(([name, value]) => value !== undefined && !isReassigned(name)))
      this.settled.set(fn, { position: internals.position, scopes: [Object.fromEntries(variables)] });
    return internals;
  }
}

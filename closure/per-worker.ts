import { UsageError } from "../common/errors.ts";
import { excerpt } from "../common/excerpt.ts";

const factories = new WeakMap<object, () => unknown>();

/**
 * For what cannot be copied to a task, such as a client, and for caches. Gives a function that calls `create` the first
 * time that each process needs the value, and keeps it for the rest of the run. A promise that rejects is not kept.
 */
export function perWorker<T>(create: () => T): () => T {
  if (typeof create !== "function") throw new UsageError(`perWorker needs a function, but got ${excerpt(create)}.`);
  let made: { readonly value: T } | undefined;
  const get = (): T => {
    if (made) return made.value;
    const value = create();
    made = { value };
    if (value instanceof Promise) value.catch(() => (made = undefined));
    return value;
  };
  factories.set(get, create);
  return get;
}

/** What was passed to `perWorker`, if `value` came from it. */
export const factoryOf = (value: object): (() => unknown) | undefined => factories.get(value);

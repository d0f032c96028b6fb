import { LRUCache } from "lru-cache";

const copies = new LRUCache<string, { readonly id: string; readonly value: unknown }>({ max: 1024 });
let made = 0;

/**
 * V8 inlines a call only where it has seen few targets, and it counts them by place in the source. So each use of a
 * step gets its own copy of the step's code, which later tasks with the same `key` find warm. The copy is made from
 * the text of `template`, which must therefore use nothing but its parameters and globals.
 */
export function specialise<F extends (...args: never[]) => unknown>(
  template: F,
  key: string,
): { id: string; value: F } {
  const name = `${template.name} ${key}`;
  let copy = copies.get(name);
  if (!copy) {
    const id = String(made++);
    // The id also keeps V8 from answering with code that it has compiled before.
    copy = { id, value: new Function(`"use strict"; return ${template.toString()} // ${id}`)() };
    copies.set(name, copy);
  }
  return copy as { id: string; value: F };
}

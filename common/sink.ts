/** What pushing a record gives: nothing as a rule, or a promise that must settle before the next push. */
export type Wait = Promise<unknown> | undefined;

export type Push<T> = (record: T) => Wait;

/** The receiving end of a stream of records. */
export interface Sink<T> {
  push: Push<T>;
  /** Called once after the last record, unless the task failed. */
  end?(): unknown;
}

/** Pushes each item before it asks for the next, and stays synchronous for as long as it can. */
export function pushAll<T>(items: Iterable<T> | AsyncIterable<T>, push: Push<T>): Wait {
  if (Array.isArray(items)) return pushArray(items, push);
  return Symbol.iterator in items ? pushIterator(items[Symbol.iterator](), push) : pushAsync(items, push);
}

function pushArray<T>(items: readonly T[], push: Push<T>): Wait {
  for (let i = 0; i < items.length; i++) {
    const wait = push(items[i]);
    if (wait) return resumeArray(wait, items, i + 1, push);
  }
  return undefined;
}

export async function resumeArray<T>(first: Wait, items: readonly T[], start: number, push: Push<T>): Promise<void> {
  await first;
  for (let i = start; i < items.length; i++) {
    const wait = push(items[i]);
    if (wait) await wait;
  }
}

function pushIterator<T>(iterator: Iterator<T>, push: Push<T>): Wait {
  let wait: Wait;
  try {
    for (let next = iterator.next(); !next.done; next = iterator.next()) {
      wait = push(next.value);
      if (wait) return resumeIterator(wait, iterator, push);
    }
    return undefined;
  } finally {
    // Lets a generator's own `finally` run if the task stops early.
    if (!wait) iterator.return?.();
  }
}

async function resumeIterator<T>(first: Wait, iterator: Iterator<T>, push: Push<T>): Promise<void> {
  try {
    await first;
    for (let next = iterator.next(); !next.done; next = iterator.next()) {
      const wait = push(next.value);
      if (wait) await wait;
    }
  } finally {
    iterator.return?.();
  }
}

async function pushAsync<T>(items: AsyncIterable<T>, push: Push<T>): Promise<void> {
  for await (const item of items) {
    const wait = push(item);
    if (wait) await wait;
  }
}

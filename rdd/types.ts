/** As a bound, this makes TypeScript infer `[word, 1]` as a tuple and not as an array. */
export type Hint = [] | [Hint, ...Hint[]] | {} | null | undefined | void;

export type Pair<K, V> = readonly [K, V];

export type Awaitable<T> = T | PromiseLike<T>;

/** Any iterable but a string, which is far more often a mistake than a wish for its characters. */
export type Records<T> = Awaitable<(Iterable<T> | AsyncIterable<T>) & object>;

/** A partition's records. They can be read once, with `for…of` or `for await`. */
export type Partition<T> = Iterable<T> & AsyncIterable<T>;

const { split: nativeSplit, indexOf, slice } = String.prototype;

export const { split: fastSplit } = {
  split(this: unknown, separator: unknown, limit: unknown): string[] {
    if (typeof this !== "string" || typeof separator !== "string" || separator === "" || limit !== undefined)
      return Reflect.apply(nativeSplit, this, [separator, limit]);
    const parts: string[] = [];
    let start = 0;
    // V8 inlines a store, where `push` would be a call.
    for (let end; (end = indexOf.call(this, separator, start)) >= 0; start = end + separator.length)
      parts[parts.length] = slice.call(this, start, end);
    parts[parts.length] = slice.call(this, start);
    return parts;
  },
};

import { keyIdentity } from "./keys.ts";

/**
 * For each map, the object or bigint that stands for all equal keys, by their identity. Kept outside, so that a map
 * compares as a plain one.
 */
const representatives = new WeakMap<object, Map<string | number, unknown>>();

/** Whether a plain `Map` would miss this key's equals. */
const needsIdentity = (key: unknown): boolean => typeof key === "bigint" || (typeof key === "object" && key !== null);

/** The key in `map` that equals `key`, or `key` itself if there is none. */
function storedKey<K>(map: Map<K, unknown>, key: K): K {
  if (typeof key === "number") return (representatives.get(map)?.get(key) ?? key) as K;
  return needsIdentity(key) ? ((keyWith(map, keyIdentity(key)) ?? key) as K) : key;
}

function keyWith(map: Map<unknown, unknown>, identity: string | number): unknown {
  if (typeof identity === "number" && Map.prototype.has.call(map, identity)) return identity;
  return representatives.get(map)?.get(identity);
}

/** A `Map` whose keys match by value, as an RDD's do: `map.get(["eu", 1])` finds any equal array, and 1 finds 1n. */
export class KeyMap<K = unknown, V = unknown> extends Map<K, V> {
  override get(key: K): V | undefined {
    return super.get(storedKey(this, key));
  }

  override has(key: K): boolean {
    return super.has(storedKey(this, key));
  }

  override set(key: K, value: V): this {
    if (!needsIdentity(key)) return super.set(storedKey(this, key), value);
    const identity = keyIdentity(key);
    const stored = keyWith(this, identity);
    if (stored === undefined) representatives.set(this, (representatives.get(this) ?? new Map()).set(identity, key));
    return super.set((stored ?? key) as K, value);
  }

  override delete(key: K): boolean {
    const stored = storedKey(this, key);
    if (needsIdentity(stored)) representatives.get(this)?.delete(keyIdentity(stored));
    return super.delete(stored);
  }

  override clear(): void {
    representatives.delete(this);
    super.clear();
  }
}

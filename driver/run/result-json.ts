import { KeyMap } from "../../codec/key-map.ts";
import { BUILT_IN_PROTOTYPES } from "../../codec/value-format.ts";

/** What `JSON.stringify` would drop, empty out, turn into `null` or refuse, in a form that it keeps. */
function inFull(this: Record<string, unknown>, key: string, converted: unknown): unknown {
  // A Buffer's own `toJSON` would set it apart from other bytes.
  const value = Buffer.isBuffer(this[key]) ? this[key] : converted;
  if (value instanceof Map || value instanceof Set) return [...value];
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  if (value instanceof DataView) return [...new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
  if (ArrayBuffer.isView(value)) return [...(value as Uint8Array)];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  const isUnwritable = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isUnwritable || value instanceof RegExp ? String(value) : value;
}

/** A `Map` becomes an array of entries, a `Set` or bytes an array, and a `bigint`, `NaN` or infinity a string. */
export function resultAsJson(result: unknown): string {
  return JSON.stringify(result ?? null, inFull);
}

/** Dates and other built-in types still have their `toJSON` when a stored result is read. */
const losesToJson = (value: object): boolean =>
  typeof Reflect.get(value, "toJSON") === "function" &&
  (Object.hasOwn(value, "toJSON") || !BUILT_IN_PROTOTYPES.has(Object.getPrototypeOf(value)));

/** Replaces each object whose `toJSON` would be lost in storage with its JSON value. `result` is not changed. */
export function applyToJson(result: unknown): unknown {
  const visited = new Map<object, unknown>();
  function visit(value: unknown, key: string | number): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (losesToJson(value)) return JSON.parse(resultAsJson({ [key]: value }))[key];
    if (!visited.has(value)) visited.set(value, value).set(value, mapMembers(value, visit));
    return visited.get(value);
  }
  return visit(result, "");
}

/** Gives `object` itself if `visit` replaces none of its members, and otherwise a copy. */
function mapMembers(object: object, visit: (member: unknown, key: string | number) => unknown): object {
  if (ArrayBuffer.isView(object)) return object;
  if (Array.isArray(object)) {
    const items = object.map(visit);
    return items.every((item, i) => Object.is(item, object[i])) ? object : items;
  }
  if (object instanceof Map || object instanceof Set) {
    const before = [...object];
    const after = mapMembers(before, visit) as [unknown, unknown][];
    if (after === before) return object;
    const copy = object instanceof Set ? new Set(after) : new (object instanceof KeyMap ? KeyMap : Map)(after);
    // Two keys can have one JSON value. A list keeps both, and is the collection's own JSON value.
    return copy.size === after.length ? copy : after;
  }
  let properties: PropertyDescriptorMap | undefined;
  for (const [key, member] of Object.entries(object)) {
    const value = visit(member, key);
    if (Object.is(value, member)) continue;
    (properties ??= Object.getOwnPropertyDescriptors(object))[key] = { value, enumerable: true };
  }
  return properties ? Object.create(Object.getPrototypeOf(object), properties) : object;
}

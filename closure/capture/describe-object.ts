import { isDeepStrictEqual, types } from "node:util";
import { KeyMap } from "../../codec/key-map.ts";
import { entriesOf, isDenseArray, namedKeysOf } from "../contents.ts";
import { Refusal, USE_PER_WORKER } from "../driver-only.ts";
import { Flag, type GraphNode, type Recipe, type Ref } from "../graph.ts";
import type { GraphBuilder } from "./graph-builder.ts";

const constructed = (type: string, ...args: unknown[]): Recipe => ({ kind: "constructed", type, args });

/** Makes an object of Node's whose state is all hidden, from what it says of itself. */
function rebuilt(object: object): Recipe | undefined {
  const type = Object.getPrototypeOf(object)?.constructor;
  if (type === URL || type === URLSearchParams) return constructed(type.name, String(object));
  if (type === Intl.Locale) return constructed("Intl.Locale", String(object));
  if (typeof type !== "function" || !String(type.name).startsWith("Text")) return rebuiltFormatter(object, type);
  if (type === TextEncoder) return constructed(type.name);
  if (type !== TextDecoder) return undefined;
  const { encoding, fatal, ignoreBOM } = object as InstanceType<typeof TextDecoder>;
  return constructed(type.name, encoding, { fatal, ignoreBOM });
}

function rebuiltFormatter(object: object, type: typeof Intl.Collator | undefined): Recipe | undefined {
  if (!type || Reflect.get(Intl, type.name) !== type || !("resolvedOptions" in object)) return undefined;
  const options = (object as Intl.Collator).resolvedOptions();
  const copy = new type(options.locale, options as Intl.CollatorOptions);
  // A date format's resolved options do not always lead back to the same pattern.
  const traits = (it: object): unknown => [
    (it as Intl.Collator).resolvedOptions(),
    it instanceof Intl.DateTimeFormat && [0, 1e12].map(it.format),
  ];
  return isDeepStrictEqual(traits(copy), traits(object))
    ? constructed(`Intl.${type.name}`, options.locale, { ...options })
    : undefined;
}

function shapeOf(object: object, writer: GraphBuilder): GraphNode {
  const node = (recipe: Recipe, links: Ref[] = []): GraphNode => ({ recipe, links });
  if (Array.isArray(object)) {
    const elements = isDenseArray(object) ? Array.prototype.values.call(object) : [];
    return node(
      { kind: "array" },
      Array.from(elements, (element, i) => writer.ref(element, i)),
    );
  }
  const entries = entriesOf(object);
  if (entries) {
    const kind = types.isSet(object) ? "set" : object instanceof KeyMap ? "keyMap" : "map";
    const links: Ref[] = [];
    for (const [key, value] of entries) {
      links.push(writer.ref(key));
      if (kind !== "set") links.push(writer.ref(value));
    }
    return node({ kind }, links);
  }
  if (types.isDate(object)) return node(constructed("Date", Date.prototype.getTime.call(object)));
  if (types.isRegExp(object)) return node(constructed("RegExp", object.source, object.flags));
  if (types.isNativeError(object)) return node({ kind: "error" });
  if (types.isArgumentsObject(object)) return node({ kind: "arguments" });
  if (types.isArrayBuffer(object)) return node({ kind: "arrayBuffer", bytes: new Uint8Array(object) });
  // A small Buffer is a slice of a pool that holds unrelated bytes.
  if (Buffer.isBuffer(object)) return node({ kind: "buffer", bytes: new Uint8Array(object) });
  if (ArrayBuffer.isView(object)) {
    const length = types.isTypedArray(object) ? object.length : object.byteLength;
    const type = Reflect.get(object, Symbol.toStringTag);
    return node(constructed(type, object.byteOffset, length), [writer.ref(object.buffer)]);
  }
  if (types.isBoxedPrimitive(object)) return node(constructed("Object"), [writer.ref(object.valueOf())]);
  return node({ kind: "object" });
}

export function describeObject(object: object, writer: GraphBuilder): GraphNode {
  const prototype: object | null = Object.getPrototypeOf(object);
  const isPlain = prototype === Object.prototype || prototype === Array.prototype;
  const recipe = isPlain ? undefined : rebuilt(object);
  if (recipe) return { recipe, links: [] };
  const author = isPlain ? undefined : writer.authorOfInstances(prototype);
  if (author === "library" && isClient(object)) throw new Refusal("a client", USE_PER_WORKER);
  const node = shapeOf(object, writer);
  if (author) node.author = author;
  if (!isPlain || Array.isArray(object) !== (prototype === Array.prototype)) node.prototype = writer.ref(prototype);
  describeProperties(node, object, types.isStringObject(object) ? [] : namedKeysOf(object), writer);
  return node;
}

/** An AWS client that has sent nothing yet could be copied, credentials and all. */
const isClient = (object: object): boolean => Object.hasOwn(object, "middlewareStack") && "send" in object;

export function describeProperties(
  node: GraphNode,
  object: object,
  keys: readonly (string | symbol)[],
  writer: GraphBuilder,
): void {
  const properties: Ref[] = [];
  for (const key of keys) {
    // V8 gives an error's stack through a getter that works on no other object.
    const isStack = key === "stack" && node.recipe.kind === "error";
    const slot = isStack
      ? { value: Reflect.get(object, key), writable: true, configurable: true }
      : Object.getOwnPropertyDescriptor(object, key)!;
    const isAccessor = !("value" in slot);
    const flags =
      (slot.writable ? Flag.writable : 0) |
      (slot.enumerable ? Flag.enumerable : 0) |
      (slot.configurable ? Flag.configurable : 0) |
      (isAccessor ? Flag.accessor : 0);
    properties.push(
      writer.ref(key),
      flags,
      writer.ref(isAccessor ? slot.get : slot.value, key),
      writer.ref(slot.set, key),
    );
  }
  if (properties.length > 0) node.properties = properties;
  if (!Object.isExtensible(object)) node.lock = Object.isFrozen(object) ? "frozen" : "closed";
  for (const collection of writer.job.libraries.weakCollections)
    if (collection.has(object))
      (node.weakEntries ??= []).push(writer.ref(collection), writer.ref("get" in collection && collection.get(object)));
}

import { types } from "node:util";
import type { ClassTable } from "../../codec/classes.ts";
import { KeyMap } from "../../codec/key-map.ts";
import { isObject } from "../contents.ts";
import { DeepSnapshot } from "../deep-snapshot.ts";
import { eachSlot, type Watched } from "../snapshot.ts";

/** Smaller collections are simply compared. */
const MIN_TRACKED_SIZE = 256;

const COLLECTIONS = new Set<unknown>([Map.prototype, KeyMap.prototype, Set.prototype]);
const PLAIN = new Set<unknown>([Object.prototype, Array.prototype, null]);

export interface Tracking {
  readonly classes: ClassTable;
  /** Whether a large array or object may be replaced by a `Proxy` of it. */
  readonly mayUseProxies: boolean;
  /** Called before a task changes a large collection, or once it has read about all of one. */
  giveUp(): void;
}

/**
 * Tells whether a task changed some data, at a cost that follows what the task read. Each large collection reports the
 * values that it hands out, and only those are compared.
 */
export class ReadTracker implements Watched {
  private readonly tracking: Tracking;
  /** What tasks see in place of each large collection. */
  private readonly views = new Map<object, object>();
  private readonly undoing: (() => void)[] = [];
  private readonly checks: (() => boolean)[] = [];
  private readonly rest: DeepSnapshot;
  private handedOut!: DeepSnapshot;
  private reads = 0;
  private isReleased = false;

  constructor(holder: object, tracking: Tracking) {
    this.tracking = tracking;
    const parents = new Set([holder]);
    for (const parent of parents)
      eachSlot(parent, (key, value) => {
        if (!isObject(value)) return;
        const view = this.views.get(value) ?? this.viewOf(value);
        if (view) this.views.set(value, view);
        else parents.add(value);
        if (view && view !== value) this.replace(parent, key, value, view);
      });
    this.rest = new DeepSnapshot(tracking.classes, this.views.values()).add(holder);
    this.startTask();
  }

  startTask(): void {
    this.handedOut = new DeepSnapshot(this.tracking.classes);
    this.reads = 0;
  }

  get isIntact(): boolean {
    return this.rest.isIntact && this.handedOut.isIntact && this.checks.every((check) => check());
  }

  /** Leaves the data as it was given. A view that a task still holds goes on working. */
  release(): void {
    this.isReleased = true;
    for (const undo of this.undoing) undo();
  }

  private viewOf(object: object): object | undefined {
    const prototype: unknown = Object.getPrototypeOf(object);
    if (COLLECTIONS.has(prototype)) return this.instrument(object as Map<unknown, unknown>);
    if (!PLAIN.has(prototype) || !this.tracking.mayUseProxies) return undefined;
    const size = Array.isArray(object) ? object.length : Object.keys(object).length;
    return size < MIN_TRACKED_SIZE ? undefined : this.proxyOf(object, size);
  }

  /** A Set's members stay as they are. Through one, the snapshot reaches the collection itself and compares it all. */
  private replace(parent: object, key: unknown, value: object, view: object): void {
    const isMap = types.isMap(parent);
    const read = (): unknown => (isMap ? parent.get(key) : Reflect.get(parent, key as PropertyKey));
    const write = (it: object): unknown => (isMap ? parent.set(key, it) : Reflect.set(parent, key as PropertyKey, it));
    if (types.isSet(parent) || read() !== value) return;
    write(view);
    this.undoing.push(() => read() === view && write(value));
  }

  private handOut<T>(value: T, size: number): T {
    if (this.isReleased) return value;
    if (++this.reads > size) this.giveUp();
    else this.handedOut.add(value);
    return value;
  }

  private giveUp(): void {
    if (!this.isReleased) this.tracking.giveUp();
  }

  private instrument(collection: Map<unknown, unknown> | Set<unknown>): object | undefined {
    const { size } = collection;
    if (size < MIN_TRACKED_SIZE) return undefined;
    for (const key of Reflect.ownKeys((types.isMap(collection) ? Map : Set).prototype)) {
      const method: unknown = Reflect.get(collection, key);
      if (typeof method !== "function" || key === "constructor" || key === "has") continue;
      const value =
        key === "get"
          ? (wanted: unknown): unknown => this.handOut(method.call(collection, wanted), size)
          : (...args: unknown[]): unknown => (this.giveUp(), method.apply(collection, args));
      Object.defineProperty(collection, key, { value, configurable: true, writable: true });
      this.undoing.push(() => Reflect.deleteProperty(collection, key));
    }
    const keyCount = Reflect.ownKeys(collection).length;
    this.checks.push(() => collection.size === size && Reflect.ownKeys(collection).length === keyCount);
    return collection;
  }

  private proxyOf(object: object, size: number): object {
    return new Proxy(object, {
      get: (target, key) => this.handOut(Reflect.get(target, key), size),
      getOwnPropertyDescriptor: (target, key) => {
        const slot = Reflect.getOwnPropertyDescriptor(target, key);
        this.handOut(slot?.value, size);
        return slot;
      },
      // An assignment comes here too.
      defineProperty: (target, key, slot) => (this.giveUp(), Reflect.defineProperty(target, key, slot)),
      deleteProperty: (target, key) => (this.giveUp(), Reflect.deleteProperty(target, key)),
    });
  }
}

import { types } from "node:util";
import { isObject, peek } from "../contents.ts";
import type { Libraries } from "../libraries.ts";
import type { Change } from "../library-state.ts";
import { holdsTable, isNumeric, PackageSnapshot } from "../package-snapshot.ts";
import { eachSlot, type Watched } from "../snapshot.ts";

const isList = (value: unknown): value is object => Array.isArray(value) || types.isTypedArray(value);

const variablesOf = (scope: object): unknown[] => Object.keys(scope).map((name) => peek(scope, name));

function sizeOf(value: unknown): number {
  if (types.isMap(value) || types.isSet(value)) return value.size;
  return isObject(value) && !isList(value) && !types.isProxy(value) ? Object.keys(value).length : 0;
}

/** Tells whether a task left a package's numeric variable alone, or used it only to count a cache's entries. */
function watchVariable(scope: object, name: string): () => boolean {
  const was = peek(scope, name);
  const sizes = variablesOf(scope).map(sizeOf);
  return () => {
    const now = peek(scope, name);
    if (!isNumeric(now) || Object.is(now, was)) return true;
    const rise = Number(now) - Number(was);
    const counts = (size: number, i: number): boolean =>
      size !== sizes[i] && (size === now || (rise > 0 && rise <= size - sizes[i]));
    return variablesOf(scope).map(sizeOf).some(counts);
  };
}

/**
 * Tells whether a task went on from numbers that the job had left in a package, as it would with a seeded generator.
 * Every task starts from those same numbers. A task that sets a number before it reads it, as a parser does with its
 * position, takes nothing from the job.
 */
export class CarriedState implements Watched {
  private readonly checks: (() => boolean)[] = [];
  private readonly started = Date.now();
  private readonly traps: (() => void)[] = [];

  /** `copies` are the objects that came with the changes. Without `mayTrap`, every number counts as read. */
  constructor(changes: readonly Change[], copies: readonly object[], libraries: Libraries, mayTrap: boolean) {
    const variables = changes.filter(({ target }) => libraries.isScope(target));
    const numbers = variables.filter(({ slot }) => isNumeric(slot?.value));
    for (const { target, key } of numbers) this.check(target, watchVariable(target, key as string));

    const watched = new Set(copies);
    for (const target of new Set(changes.map((change) => change.target))) {
      if (isList(target) || types.isMap(target)) watched.add(target);
      else if (!libraries.isScope(target) && !holdsTable(target))
        eachSlot(target, (key, value) => isNumeric(value) && this.watchProperty(target, key as string, mayTrap));
    }
    // An array in a bare variable is work space, such as a hash function's.
    const assigned = new Set(variables.map(({ slot }) => slot?.value));
    for (const list of [...watched].filter(isList))
      if (assigned.has(list) || libraries.isInVariable(list)) watched.delete(list);
    // Bytes with a position beside them are a pool of random ones, which a task may use up to the same position.
    for (const { target } of numbers)
      for (const pool of variablesOf(target).filter(types.isTypedArray)) watched.add(pool);
    const snapshot = new PackageSnapshot({ instances: [], fields: [], internals: [...watched] });
    this.checks.push(() => snapshot.isIntact);
  }

  get isIntact(): boolean {
    return this.checks.every((check) => check());
  }

  close(): void {
    for (const remove of this.traps.splice(0)) remove();
  }

  /** Numbers that the task has stamped with the time, as a throttle does, follow the clock and not the job. */
  private check(owner: object, isIntact: () => boolean): void {
    const isStamp = (value: unknown): boolean =>
      typeof value === "number" && value >= this.started && value <= Date.now();
    this.checks.push(() => isIntact() || variablesOf(owner).some(isStamp));
  }

  /** The property is an accessor until its first use. */
  private watchProperty(object: object, key: string, mayTrap: boolean): void {
    const was = peek(object, key);
    const slot = Object.getOwnPropertyDescriptor(object, key);
    let firstUse: "none" | "read" | "write" = mayTrap && slot?.writable && slot.configurable ? "none" : "read";
    const use = (how: typeof firstUse): void => {
      if (firstUse !== "none") return;
      firstUse = how;
      Object.defineProperty(object, key, slot!);
    };
    this.check(object, () => firstUse !== "read" || Object.is(peek(object, key), was));
    if (firstUse !== "none") return;
    this.traps.push(() => use("write"));
    Object.defineProperty(object, key, {
      get: () => (use("read"), was),
      set(this: object, value: unknown) {
        use("write");
        Reflect.set(object, key, value, this);
      },
    });
  }
}

import { STANDARD_GLOBALS } from "./built-ins.ts";
import { ownValue } from "./contents.ts";
import { applyChange, type Change, changesSince, type ObjectState, stateOf } from "./library-state.ts";

/** The names of the global classes that a job might patch. */
const TYPE_NAME =
  /^(Object|Function|String|Number|Boolean|BigInt|Symbol|Date|RegExp|Promise|Iterator|(Weak)?(Map|Set)|\w*Error|\w*Array|(Array)?Buffer|DataView|URL|URLSearchParams)$/;

function patchableObjects(): object[] {
  const names = [...STANDARD_GLOBALS].filter((name) => TYPE_NAME.test(String(name)));
  const types: Function[] = [...names.map((name) => Reflect.get(globalThis, name)), Object.getPrototypeOf(Uint8Array)];
  return [Math, JSON, Reflect, Intl, ...types, ...types.map((type) => type.prototype)];
}

/** Lambda sets this afresh for each invocation. */
const TRACE_ID = "_X_AMZN_TRACE_ID";
/** The AWS SDK defines this when it loads, unless Lambda has. */
const SDK_GLOBAL = "awslambda";

/** The process's environment and JavaScript's built-ins at one moment, to tell what a job has changed since. */
export class ProcessState {
  private readonly environment = stateOf(process.env, false);
  private readonly globalNames = new Set([...Object.getOwnPropertyNames(globalThis), SDK_GLOBAL]);
  /** Node defines some globals only when they are first read, so those are passed over. */
  private readonly globalFunctions = [...this.globalNames]
    .filter((name) => typeof ownValue(globalThis, name) === "function")
    .map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)!] as const);
  private readonly builtIns = new Map<object, ObjectState>(
    patchableObjects().map((object) => [object, stateOf(object, false)]),
  );

  environmentChanges(): Change[] {
    return changesSince(this.environment, process.env).filter(({ key }) => key !== TRACE_ID);
  }

  /** Such as a method added to a prototype, or a global function replaced. */
  patches(): Change[] {
    const replacedGlobals = this.globalFunctions.flatMap(([key, was]): Change[] => {
      if (Reflect.get(globalThis, key) === was.value) return [];
      return [
        { target: globalThis, kind: "property", key, slot: Object.getOwnPropertyDescriptor(globalThis, key), was },
      ];
    });
    // Tools that read stack traces set these for their own ends.
    const members = [...this.builtIns]
      .flatMap(([object, state]) => changesSince(state, object))
      .filter(({ target, key }) => target !== Error || (key !== "stackTraceLimit" && key !== "prepareStackTrace"));
    return [...members, ...replacedGlobals];
  }

  /** Takes back what a job has changed, in a process that goes on to run another. */
  restore(): void {
    for (const change of [...this.environmentChanges(), ...this.patches()])
      applyChange({ ...change, slot: change.was });
    for (const name of Object.getOwnPropertyNames(globalThis))
      if (!this.globalNames.has(name)) Reflect.deleteProperty(globalThis, name);
  }
}

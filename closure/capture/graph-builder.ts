// What the functions that describe values need from the graph that they add to.
import type { Use } from "../analyse/function-source.ts";
import type { JobText } from "../analyse/job-text.ts";
import type { Edit } from "../analyse/syntax.ts";
import type { Blob } from "../blob.ts";
import type { BuiltIns } from "../built-ins.ts";
import type { GraphNode, Ref, Variable } from "../graph.ts";
import type { Libraries } from "../libraries.ts";
import type { Mention, Places } from "../places.ts";
import type { FunctionScopes } from "./function-scopes.ts";
import type { Scope } from "./inspector.ts";

/** What all copies from one loaded job have in common. */
export interface LoadedJob {
  readonly builtIns: BuiltIns;
  readonly libraries: Libraries;
  readonly text: JobText;
  readonly places: Places;
  readonly scopes: FunctionScopes;
  /** The names of the globals that the job has set. */
  jobsGlobals(): string[];
  /** Tells apart values that look alike, by the order in which they were first copied. */
  ordinalOf(value: unknown, likeness: string): number;
  nameClass(type: Function): string;
  isNamed(type: Function): boolean;
  /** Whether an earlier copy has the object as a node of its own. */
  hasCopied(object: object): boolean;
  /** A `perWorker` factory, as it was when it was first needed. */
  copyFactory(factory: Function, operator: string): Needs & { readonly blob: Blob };
}

/** What a task must have besides the graph itself. */
export interface Needs {
  readonly attachments: Map<string, Blob>;
  /** The families of the packages that it uses. */
  readonly families: Set<string>;
  /** The environment variables that the user's code reads, with `ANY_NAME` if the names are worked out as it runs. */
  readonly environment: Set<string>;
}

/** How a value was reached: by a variable, by a key, or in some way that has no name. */
export type AccessStep = Mention | PropertyKey | undefined;

/** A function's free variable, and the scope that has it. */
export interface Binding {
  readonly variable: Variable;
  readonly scope: Scope;
  readonly uses: readonly Use[];
}

export interface GraphBuilder extends Needs {
  readonly job: LoadedJob;
  readonly variables: { bind(node: GraphNode, edits: readonly Edit[], bindings: readonly Binding[]): void };
  /** Where the methods of the classes so far are. */
  readonly homes: Map<unknown, { home: object; key: PropertyKey; part: "value" | "get" | "set" }>;
  /** A `perWorker` factory sets up its process, and so may assign to globals. */
  readonly isFactory: boolean;
  /** Refers to a value, which is described later if it is new. */
  ref(value: unknown, step?: AccessStep): Ref;
  add(node: GraphNode): Ref;
  /** Blames `variable` if `look` refuses. */
  within<T>(variable: Mention, look: () => T): T;
  mayBeClass(fn: Function): boolean;
  nameClass(type: Function): string;
  authorOfInstances(prototype: object | null): GraphNode["author"];
}

import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { AnyNode, Identifier } from "acorn";
import { type Edit, insertion } from "../analyse/syntax.ts";
import type { Position } from "../bundle-format.ts";
import { naming, namingOf } from "./expose-class.ts";

const ANONYMOUS = /^(Arrow)?FunctionExpression$|^ClassExpression$/;

/**
 * esbuild adds a number to a name that is taken, which would show in a function's or a class's `name`. Its own
 * `keepNames` adds a call wherever any function is made, hot loops included.
 */
export class NameKeeper {
  private readonly positionAt: (offset: number) => Position;
  private readonly sourceMap: string;
  private map: TraceMap | undefined;

  constructor(positionAt: (offset: number) => Position, sourceMap: string) {
    this.positionAt = positionAt;
    this.sourceMap = sourceMap;
  }

  /** In a package, only the names of classes matter: they show in errors, and when a record is printed. */
  keep(node: AnyNode, ancestors: readonly AnyNode[], isPackages: boolean): Edit[] {
    const parent = ancestors.at(-1);
    const own = /^(Function|Class)/.test(node.type) && "id" in node ? (node.id as Identifier | null) : null;
    const variable = parent?.type === "VariableDeclarator" && ANONYMOUS.test(node.type) && parent.id;
    const id = own ?? (variable && variable.type === "Identifier" && variable);
    const isClass = id && /^[_$]*\p{Lu}/u.test(id.name);
    const name = id && (isClass || !isPackages) && this.originalOf(id);
    if (!name) return [];
    if (node.type === "ClassDeclaration" || node.type === "ClassExpression")
      return [insertion(node.body.start + 1, `static { ${naming("this", name)} }`)];
    if (!own) return [insertion(node.start, `{ ${name}: `), insertion(node.end, ` }.${name}`)];
    if (node.type === "FunctionExpression") {
      const [before, after] = namingOf(name);
      return isClass ? [insertion(node.start, `(${before}`), insertion(node.end, `${after})`)] : [];
    }
    if (!parent) return [{ start: node.end - 1, end: node.end, text: `} ${naming(own.name, name)}` }];
    // The block may return before it reaches the declaration.
    return isClass && parent.type === "BlockStatement" ? [insertion(parent.start + 1, naming(own.name, name))] : [];
  }

  private originalOf({ name, start }: Identifier): string | undefined {
    if (!/\d$/.test(name)) return undefined;
    this.map ??= new TraceMap(this.sourceMap);
    const { line, column } = this.positionAt(start);
    return originalPositionFor(this.map, { line: line + 1, column }).name ?? undefined;
  }
}

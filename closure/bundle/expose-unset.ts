import type { AnyNode } from "acorn";
import type { Scope, Variable } from "eslint-scope";
import { type Edit, insertion } from "../analyse/syntax.ts";
import { HOOKS } from "../bundle-format.ts";

/** Whether a function that uses the variable can exist before the variable has a value. */
function mayBeUsedEarly({ defs: [definition], references, scope }: Variable): boolean {
  const isLexical =
    definition?.type === "ClassName" || (definition?.type === "Variable" && definition.parent.kind !== "var");
  if (!isLexical) return false;
  const declaration = definition.node as AnyNode;
  const isFunction = declaration.type !== "VariableDeclarator" || declaration.init?.type.includes("Function");
  return references.some(({ from, identifier }) => {
    let outermost = from;
    while (outermost !== scope && outermost.upper !== scope) outermost = outermost.upper!;
    const isBefore = identifier.range![0] < (isFunction ? declaration.start : declaration.end);
    const isHoisted = outermost.block.type === "FunctionDeclaration";
    return from.variableScope !== scope.variableScope && (isBefore || isHoisted);
  });
}

/**
 * Node 20's inspector shows a variable whose declaration has not run yet as `undefined`, which a task would then use.
 * So such a scope gets a function that reads a variable, and throws as the user's own code would.
 */
export function exposeUnset(scope: Scope): Edit[] {
  const node = scope.block as AnyNode;
  const block = scope.type === "function" && "body" in node ? (node.body as AnyNode) : node;
  if (block.type !== "BlockStatement") return [];
  const reads = scope.variables.filter(mayBeUsedEarly).map(({ name }) => `$mayflyName === "${name}" && ${name}`);
  const probe = `const ${HOOKS.probe} = ($mayflyName) => [${HOOKS.probe}, ${reads.join(", ")}];`;
  return reads.length > 0 ? [insertion(block.start + 1, probe)] : [];
}

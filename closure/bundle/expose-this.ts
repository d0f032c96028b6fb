import type { AnyNode } from "acorn";
import { type Edit, insertion, thisOwnerOf } from "../analyse/syntax.ts";
import { HOOKS } from "../bundle-format.ts";

/** The inspector shows only variables that some function uses, so this one uses itself. */
const GETTER = `${HOOKS.this} = () => (${HOOKS.this}, this)`;

/** If this `this` is in an arrow function, puts a variable that gives it in the arrow's scope. */
export function exposeThis(node: AnyNode, ancestors: readonly AnyNode[], done: Set<AnyNode>): Edit[] {
  const ownerIndex = thisOwnerOf(node, ancestors);
  const arrow = ancestors.slice(ownerIndex + 1).find(({ type }) => type === "ArrowFunctionExpression");
  if (!arrow) return [];
  const block = ancestors[ownerIndex + 1];
  const target = block.type === "BlockStatement" ? block : arrow;
  if (done.has(target)) return [];
  done.add(target);
  if (target === block && block !== arrow) return [insertion(block.start + 1, `var ${GETTER};`)];
  // A field's or a parameter's initialiser has no body to declare it in.
  return [insertion(arrow.start, `((${GETTER}) => `), insertion(arrow.end, ")()")];
}

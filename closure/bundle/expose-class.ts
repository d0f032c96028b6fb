import type { AnyNode, Class } from "acorn";
import { type Edit, insertion } from "../analyse/syntax.ts";

/** What goes before and after a function to name it. It reaches `Object` in a way that no variable can hide. */
export const namingOf = (name: string): [string, string] => [
  "({}).constructor.defineProperty(",
  `, "name", { value: "${name}" })`,
];

/** A statement that names a function. */
export const naming = (fn: string, name: string): string => `${namingOf(name).join(fn)};`;

/** Adds to a class what a copy of it needs and the inspector would not show. */
export function exposeClass(node: Class, parent: AnyNode | undefined): Edit[] {
  const additions = node.body.body.map((member) => {
    if (member.type === "StaticBlock") return "";
    // Only a variable that some function uses outlives the definition.
    if (member.computed && member.key.type === "Identifier") return `static { () => ${member.key.name}; }`;
    if (member.type !== "PropertyDefinition" || member.key.type !== "PrivateIdentifier") return "";
    const [name, where] = [`#${member.key.name}`, member.static ? "static" : ""];
    return `${where} get "${name}"() { return this.${name}; } ${where} set "${name}"(value) { this.${name} = value; }`;
  });
  // esbuild writes a class that refers to itself as `var Point = class _Point`, which changes its name.
  const name = node.id?.name.startsWith("_") && node.id.name.slice(1);
  if (
    name &&
    parent?.type === "VariableDeclarator" &&
    parent.id.type === "Identifier" &&
    parent.id.name.startsWith(name)
  )
    additions.unshift(`static { ${naming("this", name)} }`);
  const text = additions.join("");
  return text ? [insertion(node.body.start + 1, text)] : [];
}

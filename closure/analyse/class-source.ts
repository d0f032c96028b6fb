import type { AnyNode, ClassExpression } from "acorn";
import { PARENT } from "../graph.ts";
import type { Edit } from "./syntax.ts";

/** A method, getter or setter that a class declares. */
export interface MethodSource {
  readonly isStatic: boolean;
  /** `undefined` if it is computed. */
  readonly key: string | undefined;
  readonly start: number;
  readonly end: number;
}

/** What a class's text says about it. */
export interface ClassSource {
  readonly methods: readonly MethodSource[];
  /** A private member of its instances. */
  readonly privateMember: string | undefined;
  readonly privateStatics: readonly string[];
  /** Where V8 says that the class is. */
  readonly parametersAt: number;
  /** Take out what ran when the class was defined. Its parent and its static fields are copied as they are now. */
  readonly edits: readonly Edit[];
}

/** The offsets in `node` are `shift` more than those in the class's text. */
export function analyseClass({ superClass, body }: ClassExpression, shift: number): ClassSource {
  const rangeOf = ({ start, end }: AnyNode): Omit<Edit, "text"> => ({ start: start - shift, end: end - shift });
  const edits: Edit[] = superClass && superClass.type !== "Literal" ? [{ ...rangeOf(superClass), text: PARENT }] : [];
  const methods: MethodSource[] = [];
  const privateStatics: string[] = [];
  let privateMember: string | undefined;
  let parametersAt = 0;

  for (const member of body.body) {
    const key = member.type === "StaticBlock" ? undefined : member.key;
    const privateName = key?.type === "PrivateIdentifier" ? `#${key.name}` : undefined;
    if (member.type === "StaticBlock" || (member.type === "PropertyDefinition" && member.static)) {
      edits.push({ ...rangeOf(member), text: privateName ? `static ${privateName};` : "" });
      if (privateName) privateStatics.push(privateName);
    } else if (privateName) {
      if (!member.static) privateMember ??= privateName;
    } else if (member.type === "MethodDefinition") {
      const name = key?.type === "Identifier" ? key.name : key?.type === "Literal" ? String(key.value) : undefined;
      if (member.kind === "constructor") parametersAt = rangeOf(member.value).start;
      else methods.push({ isStatic: member.static, key: member.computed ? undefined : name, ...rangeOf(member) });
    }
  }
  return { methods, privateMember, privateStatics, parametersAt, edits };
}

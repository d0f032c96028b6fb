import { countOf, labelOf } from "./node.ts";
import type { RDD } from "./rdd.ts";

interface Line {
  readonly rdd: RDD<unknown>;
  /** What stands before this RDD's label, and before its narrow parents' labels. */
  readonly prefix: string;
  readonly parentPrefix: string;
}

function stageStart(rdd: RDD<unknown>, indent: string, rail: string): Line {
  const count = `(${countOf(rdd)})`;
  return { rdd, prefix: `${indent}${count}`, parentPrefix: `${rail} |${" ".repeat(count.length - 2)}` };
}

/** The lineage in Spark's layout: a line for each RDD, indented at each shuffle. A shared parent is expanded once. */
export function debugString(last: RDD<unknown>): string {
  const lines: string[] = [];
  const expanded = new Set<RDD<unknown>>();
  const stack = [stageStart(last, "", "")];
  for (let line = stack.pop(); line; line = stack.pop()) {
    const { rdd, prefix, parentPrefix } = line;
    const { name, reuse } = rdd.node;
    const isRepeat = expanded.has(rdd) && rdd.dependencies.length > 0;
    lines.push(
      [prefix, name, labelOf(rdd.node), reuse && `[${reuse}]`, isRepeat && "(see above)"].filter(Boolean).join(" "),
    );
    if (isRepeat) continue;
    expanded.add(rdd);
    const indent = parentPrefix.replace(/\| *$/, "");
    const parents = rdd.dependencies.map((dependency, i): Line => {
      if (dependency.kind !== "shuffle") return { rdd: dependency.rdd, prefix: parentPrefix, parentPrefix };
      return stageStart(dependency.rdd, `${indent}+-`, `${indent}${i === rdd.dependencies.length - 1 ? "  " : "| "}`);
    });
    for (const parent of parents.reverse()) stack.push(parent);
  }
  return lines.join("\n");
}

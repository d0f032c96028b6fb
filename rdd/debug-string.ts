import { labelText } from "../plan/label.ts";
import { dependenciesOf } from "./dependency.ts";
import type { RDD } from "./rdd.ts";

interface Line {
  readonly rdd: RDD<unknown>;
  /** What stands before this RDD's label, and before its narrow parents' labels. */
  readonly prefix: string;
  readonly parentPrefix: string;
}

function stageStart(rdd: RDD<unknown>, indent: string, rail: string): Line {
  const count = `(${rdd.node.partitions})`;
  return { rdd, prefix: `${indent}${count}`, parentPrefix: `${rail} |${" ".repeat(count.length - 2)}` };
}

/** The lineage in Spark's layout: a line for each RDD, indented at each shuffle. A shared parent is expanded once. */
export function debugString(last: RDD<unknown>): string {
  const lines: string[] = [];
  const expanded = new Set<RDD<unknown>>();
  const stack = [stageStart(last, "", "")];
  for (let line = stack.pop(); line; line = stack.pop()) {
    const { rdd, prefix, parentPrefix } = line;
    const { name, storage } = rdd.engine.catalog.annotationOf(rdd.id);
    const dependencies = dependenciesOf(rdd);
    const isRepeat = expanded.has(rdd) && dependencies.length > 0;
    lines.push(
      [prefix, name, labelText({ ...rdd.node.label, storage }), isRepeat && "(see above)"].filter(Boolean).join(" "),
    );
    if (isRepeat) continue;
    expanded.add(rdd);
    const indent = parentPrefix.replace(/\| *$/, "");
    const parents = dependencies.map((dependency, i): Line => {
      if (dependency.kind !== "shuffle") return { rdd: dependency.rdd, prefix: parentPrefix, parentPrefix };
      return stageStart(dependency.rdd, `${indent}+-`, `${indent}${i === dependencies.length - 1 ? "  " : "| "}`);
    });
    for (const parent of parents.reverse()) stack.push(parent);
  }
  return lines.join("\n");
}

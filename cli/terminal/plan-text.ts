import type { Plan, PlannedStage } from "../../rdd/stages.ts";
import { counted } from "../format.ts";
import { oneLine } from "./log-lines.ts";

export interface ActionPlan extends Plan {
  /** Such as "collect at job.ts:9". */
  readonly action: string;
}

const titleOf = ({ id, partitions }: PlannedStage): string => `Stage ${id}: ${counted(partitions, "task")}`;

export function planAsText({ action, stages }: ActionPlan): string {
  const blocks = stages.map((stage) => {
    const { parents, operators } = stage;
    const reads = parents.length > 0 ? `, after ${parents.length > 1 ? "stages" : "stage"} ${parents.join(", ")}` : "";
    return [titleOf(stage) + reads, ...operators.map((operator) => `  ${oneLine(operator)}`)].join("\n");
  });
  return `${[`${oneLine(action)} has ${counted(stages.length, "stage")}.`, ...blocks].join("\n\n")}\n`;
}

/** Mermaid reads HTML, Markdown, maths and directives in a label, so all but plain characters go in as entity codes. */
const asLabel = (text: string): string =>
  oneLine(text)
    .replace(/[^\p{L}\p{N} .,/-]/gu, (sign) => `#${sign.codePointAt(0)};`)
    .replace(/#58;(?=[\d ])/g, ":");

export function planAsMermaid({ action, stages }: ActionPlan): string {
  const boxes = stages.map(
    (stage) => `s${stage.id}["<b>${titleOf(stage)}</b><br>${stage.operators.map(asLabel).join("<br>")}"]`,
  );
  const arrows = stages.flatMap(({ id, parents }) => parents.map((parent) => `s${parent} -- shuffle --> s${id}`));
  const lines = [...boxes, ...arrows, `s${stages.length - 1} --> action(["${asLabel(action)}"])`];
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

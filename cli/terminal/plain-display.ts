import { oneLine } from "../../client/log-lines.ts";
import type { RunStatus, StageProgress } from "../../driver/report/report.ts";
import { counted, number } from "../format.ts";
import { tell } from "./streams.ts";

const REMINDER_MS = 10_000;

/** Shows a run's progress on standard error, among whatever else is written there. */
export interface Display {
  write(text: string): void;
  update(status: RunStatus): void;
  close(last?: RunStatus): void;
}

export function progressText({ done, tasks, running, retries }: StageProgress): string {
  const parts = [
    `${number(done)}/${counted(tasks, "task")}`,
    running && `${number(running)} running`,
    retries && counted(retries, "retry", "retries"),
  ];
  return parts.filter(Boolean).join(", ");
}

export const stageLine = (stage: StageProgress): string =>
  `Stage ${stage.id} (${oneLine(stage.label)}): ${progressText(stage)}\n`;

/** For pipes and logs: a line when a stage is done, and one every ten seconds while it moves. */
export class PlainDisplay implements Display {
  private readonly told = new Map<number, { line: string; at: number }>();
  private isMidLine = false;

  write(text: string): void {
    if (text) this.isMidLine = !text.endsWith("\n");
    tell(text);
  }

  update({ stages, state }: RunStatus): void {
    const now = Date.now();
    for (const stage of stages) {
      const line = stageLine(stage);
      const last = this.told.get(stage.id) ?? { line: "", at: now };
      const isDue = stage.done === stage.tasks || state !== "running" || now - last.at >= REMINDER_MS;
      const isNews = isDue && line !== last.line;
      if (isNews) this.write(this.isMidLine ? `\n${line}` : line);
      this.told.set(stage.id, isNews ? { line, at: now } : last);
    }
  }

  close(last?: RunStatus): void {
    if (last) this.update(last);
    if (this.isMidLine) this.write("\n");
  }
}

import { oneLine } from "../../client/log-lines.ts";
import type { RunStatus, StageProgress } from "../../driver/report/report.ts";
import { duration, estimate } from "../format.ts";
import { type Display, progressText } from "./plain-display.ts";
import { paint, tell } from "./streams.ts";

const BAR_WIDTH = 16;
const MAX_STAGES = 12;
const MAX_LABEL_WIDTH = 34;

// With wrapping off, each line takes one row however narrow the terminal, so that the rows can be erased again.
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;
const eraseRows = (rows: number): string => (rows > 0 ? `\r\x1b[${rows}A\x1b[J` : "");

function bar({ done, tasks, running }: StageProgress): string {
  const filled = tasks > 0 ? Math.floor((BAR_WIDTH * done) / tasks) : BAR_WIDTH;
  const colour = done === tasks && running === 0 ? "green" : "cyan";
  return paint(colour, "━".repeat(filled)) + paint("dim", "─".repeat(BAR_WIDTH - filled));
}

/** The latest stages that fit, with those that are running first in line. */
function stageRows(stages: readonly StageProgress[]): string[] {
  const room = Math.max(1, Math.min(MAX_STAGES, (process.stderr.rows || Infinity) - 3));
  const byInterest = stages.toSorted((a, b) => Math.sign(b.running) - Math.sign(a.running) || b.id - a.id);
  const shown = byInterest.slice(0, room).sort((a, b) => a.id - b.id);
  const labels = shown.map(({ label }) => oneLine(label));
  const labelWidth = Math.min(MAX_LABEL_WIDTH, Math.max(...labels.map(({ length }) => length)));
  const idWidth = String(shown.at(-1)?.id).length;
  return shown.map((stage, i) => {
    const id = paint("dim", String(stage.id).padStart(idWidth));
    return ` ${id} ${labels[i].padEnd(labelWidth)} ${bar(stage)} ${progressText(stage)}`;
  });
}

/** For terminals: a bar for each stage, redrawn in place below the logs. */
export class LiveDisplay implements Display {
  private rows = 0;
  private isMidLine = false;

  write(text: string): void {
    if (!text) return;
    tell(eraseRows(this.rows) + text);
    this.rows = 0;
    this.isMidLine = !text.endsWith("\n");
  }

  update({ stages, summary, state }: RunStatus): void {
    // The job may be asking a question, or drawing progress of its own.
    if (this.isMidLine && !stages.some(({ running }) => running > 0) && state === "running") return;
    const lines = stageRows(stages);
    if (summary && state === "running") {
      const cost = summary.cost.dollars ? `, ${estimate(summary.cost.dollars)}` : "";
      lines.push(paint("dim", ` ${duration(summary.durationMs)}${cost}`));
    }
    const text = unwrapped(lines.map((line) => `${line}\n`).join(""));
    tell((this.isMidLine ? "\n" : eraseRows(this.rows)) + text);
    this.rows = lines.length;
    this.isMidLine = false;
  }

  close(last?: RunStatus): void {
    if (last) this.update(last);
    this.rows = 0;
  }
}

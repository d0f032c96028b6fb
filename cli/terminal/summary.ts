import { oneLine } from "../../client/log-lines.ts";
import type { RunState, RunStatus, Summary } from "../../driver/report/report.ts";
import { bytes, counted, duration, estimate, number } from "../format.ts";
import { paint } from "./streams.ts";

const HEADLINES = {
  running: ["cyan", "Running for"],
  succeeded: ["green", "Succeeded in"],
  failed: ["red", "Failed after"],
  paused: ["yellow", "Paused after"],
  cancelled: ["yellow", "Cancelled after"],
} as const satisfies Record<RunState, unknown>;

/** A run's figures as one line. The rarer ones show only when they are not zero. */
export function formatMetrics(summary: Summary): string {
  const { stages, tasks, recordsRead, shuffleBytesWritten, spilledBytes, retries, throttles, cost } = summary;
  const parts = [
    `${counted(tasks, "task")} in ${counted(stages, "stage")}`,
    `${counted(recordsRead, "record")} read`,
    `${bytes(shuffleBytesWritten)} shuffled`,
    spilledBytes && `${bytes(spilledBytes)} spilled`,
    counted(retries, "retry", "retries"),
    throttles && `${number(throttles)} throttled`,
    ...Object.entries(summary.counters).map(([name, amount]) => amount && `${oneLine(name)}: ${number(amount)}`),
    estimate(cost.dollars),
  ];
  return parts.filter(Boolean).join(", ");
}

export function formatSummary({ state, summary }: RunStatus): string {
  if (!summary) return "";
  const [colour, words] = HEADLINES[state];
  return `${paint(["bold", colour], `${words} ${duration(summary.durationMs)}`)}: ${formatMetrics(summary)}\n`;
}

import { type AttemptInfo, isFailure, type RunReport, type StageInfo } from "../../driver/report/report.ts";
import { emptyIoMetrics, type IoMetrics } from "../../plan/task/outcome.ts";

const IO_METRICS = Object.keys(emptyIoMetrics()) as (keyof IoMetrics)[];

export interface Spread {
  readonly median: number;
  readonly mean: number;
  readonly max: number;
}

/** A stage, with what its attempts add up to. Totals and spreads are of the attempts that finished. */
export interface StageMetrics extends StageInfo, IoMetrics {
  readonly done: number;
  readonly failures: number;
  /** Whether a task failed and never finished. */
  readonly hasFailed: boolean;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly taskMs: Spread;
  readonly taskRecords: Spread;
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

function spreadOf(values: readonly number[]): Spread {
  const sorted = Float64Array.from(values).sort();
  return {
    median: sorted[(sorted.length - 1) >> 1] ?? 0,
    mean: sum(values) / (values.length || 1),
    max: sorted.at(-1) ?? 0,
  };
}

function metricsOf(stage: StageInfo, attempts: readonly AttemptInfo[], runStart: number): StageMetrics {
  const finished = attempts.filter(({ ending }) => ending === "done");
  const failed = attempts.filter(({ ending }) => isFailure(ending));
  const partitions = new Set(finished.map(({ partition }) => partition));
  const totals = emptyIoMetrics();
  for (const name of IO_METRICS) totals[name] = sum(finished.map(({ figures }) => figures?.[name] ?? 0));
  return {
    ...stage,
    ...totals,
    done: partitions.size,
    failures: failed.length,
    hasFailed: failed.some(({ partition }) => !partitions.has(partition)),
    startedAt: attempts.reduce(
      (first, { startedAt }) => Math.min(first, startedAt),
      attempts[0]?.startedAt ?? runStart,
    ),
    endedAt: attempts.reduce((last, { endedAt }) => Math.max(last, endedAt), runStart),
    taskMs: spreadOf(finished.map(({ startedAt, endedAt }) => endedAt - startedAt)),
    taskRecords: spreadOf(finished.map(({ figures }) => figures?.recordsRead ?? 0)),
  };
}

export function stageMetrics({ stages, attempts, startedAt }: RunReport): StageMetrics[] {
  const byStage = new Map<number, AttemptInfo[]>(stages.map(({ id }) => [id, []]));
  for (const attempt of attempts) byStage.get(attempt.stage)?.push(attempt);
  return stages.map((stage) => metricsOf(stage, byStage.get(stage.id)!, startedAt));
}

/** The class that gives a stage its colour, all through the page. */
export const colourOf = (stage: number): string => `c${stage % 6}`;

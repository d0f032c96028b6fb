// What a job file gets from "mayfly". Loading it also registers all that operators share with tasks.
import "./closure/shared-basics.ts";
import "./rdd/context.ts";

export type { Accumulator } from "./closure/accumulator.ts";
export type { Broadcast } from "./closure/broadcast.ts";
export { perWorker } from "./closure/per-worker.ts";
export {
  AccessDeniedError,
  ClosureError,
  InputError,
  MayflyError,
  OutputError,
  RunError,
  TaskFailedError,
  UsageError,
} from "./errors.ts";
export type { ColumnType, CsvRow } from "./formats/csv.ts";
export type { ParquetFilter } from "./formats/parquet/options.ts";
export type { ParquetSchema } from "./formats/parquet/schema.ts";
export { defineJob, type Job } from "./job.ts";
export type { Context } from "./rdd/context.ts";
export type { Dependency, NarrowDependency, ShuffleDependency } from "./rdd/dependency.ts";
export type {
  FileOptions,
  Paths,
  SaveOptions,
  SourceOptions,
  TableOptions,
  TableSaveOptions,
} from "./rdd/file-options.ts";
export type { Stats } from "./rdd/moments.ts";
export type { AsyncLimits } from "./rdd/node.ts";
export type {
  CsvFileOptions,
  JsonFileOptions,
  ParquetFileOptions,
  TextFileOptions,
  WholeTextOptions,
} from "./rdd/operators/sources.ts";
export type { PipeOptions } from "./rdd/operators/piping.ts";
export type { CsvSaveOptions, JsonSaveOptions, ParquetSaveOptions, TextSaveOptions } from "./rdd/operators/saving.ts";
export { HashPartitioner, Partitioner, type Parts } from "./rdd/partitioner.ts";
export { RangePartitioner } from "./rdd/range-partitioner.ts";
export type { RDD } from "./rdd/rdd.ts";
export type { Plan, PlannedStage } from "./rdd/stages.ts";
export type { Partition } from "./rdd/types.ts";
export { PreciseDate } from "./records/precise-date.ts";
export { PreciseDecimal } from "./records/precise-decimal.ts";

import { LAMBDA_BYTES_PER_SECOND, PRICES, S3_SECONDS_PER_READ, VCPU_MEMORY_MB } from "../common/aws-limits.ts";

/**
 * A merge stage is a grid of tasks. The task in a row and column reads, from each map task of that row, the one
 * block that holds that column's partitions. A reducer then reads one block from each task of its column.
 */
export interface MergeGrid {
  readonly rows: number;
  readonly columns: number;
  readonly mappersPerRow: number;
  readonly partitionsPerColumn: number;
}

const DOLLARS_PER_TASK_SECOND = (VCPU_MEMORY_MB / 1024) * PRICES.gbSecond.arm64;
const DOLLARS_PER_READ = PRICES.read + S3_SECONDS_PER_READ * DOLLARS_PER_TASK_SECOND;
/** Its invocation, its output and its outcome, and about a tenth of a second of waiting. */
const DOLLARS_PER_TASK = PRICES.invocation + 2 * PRICES.write + 0.1 * DOLLARS_PER_TASK_SECOND;
/** The stage also adds a delay, so it must save at least this much. */
const MIN_SAVING = 0.01;

/** The grid with the fewest reads whose tasks hold no more data than a map or reduce task does. */
export function gridFor(mappers: number, reducers: number): MergeGrid {
  const tasks = Math.max(mappers, reducers);
  const mappersPerRow = Math.max(1, Math.floor(mappers / Math.sqrt((tasks * mappers) / reducers)));
  const partitionsPerColumn = Math.max(1, Math.floor(reducers / Math.sqrt((tasks * reducers) / mappers)));
  return {
    rows: Math.ceil(mappers / mappersPerRow),
    columns: Math.ceil(reducers / partitionsPerColumn),
    mappersPerRow,
    partitionsPerColumn,
  };
}

/** The merge stage for a shuffle, if it is cheaper than each reducer reading from each mapper. */
export function cheaperGrid(mappers: number, reducers: number, bytes: number): MergeGrid | undefined {
  const grid = gridFor(mappers, reducers);
  const readsSaved = mappers * reducers - (mappers * grid.columns + reducers * grid.rows);
  const transferSeconds = (2 * bytes) / LAMBDA_BYTES_PER_SECOND;
  const added = grid.rows * grid.columns * DOLLARS_PER_TASK + transferSeconds * DOLLARS_PER_TASK_SECOND;
  return readsSaved * DOLLARS_PER_READ - added > MIN_SAVING ? grid : undefined;
}

import { findInput, identityOf } from "../io/files/find-input.ts";
import { folderColumnsOf, type PartitionColumns } from "../io/files/folder-columns.ts";
import { isRow, type Row } from "../io/files/hive.ts";
import { readMarkedTypes } from "../io/files/marked-types.ts";
import { layoutByBytes, layoutByCount } from "../io/files/packing.ts";
import { planSplits, type Portion, type Reading, readSplit } from "../io/files/splits.ts";
import { isColumnType } from "../io/formats/csv/cell-types.ts";
import type { BadRecordOptions, FormatReader, Planning } from "../io/formats/format.ts";
import type { TaskContext } from "../io/task-context.ts";
import { check, checkFlag, checkPartitionCount } from "./arguments.ts";
import type { Action, Engine } from "./engine.ts";
import { copyOptions, type Paths, resolvePath, type TableOptions } from "./file-options.ts";
import type { Listing } from "./node.ts";
import { recordsRdd, sourceRdd } from "./operators/creating.ts";
import { transduce } from "./primitives.ts";
import type { RDD } from "./rdd.ts";

/** What sets one source of files apart from the others. */
export interface FileSource<Options> {
  readonly operator: string;
  readonly optionNames: readonly string[];
  /** Must be registered with `shareWithTasks`. */
  readonly reader: FormatReader<Options>;
  /** Set if a file is one record, so that empty and hidden files count too. */
  readonly everyFile?: boolean;
  /** Set if folders' columns have the types that they were saved with. */
  readonly keepsTypes?: boolean;
  /** Runs on the driver once the files are listed, and throws if they do not fit together. */
  readonly checkFiles?: (files: readonly Portion<Options>[], options: Options, store: Engine["store"]) => Promise<void>;
  /** Set if folders stand for columns. Gives what to read of a file that has these, or `undefined` for nothing. */
  readonly inFolders?: (columns: Row, options: Options, uri: string) => { columns: Row; options?: Options } | undefined;
}

export function fileRdd<Options, T>(
  engine: Engine,
  { operator, optionNames, reader, everyFile, keepsTypes, checkFiles, inFolders }: FileSource<Options>,
  paths: Paths,
  given: number | TableOptions = {},
): RDD<T> {
  const all = typeof given === "number" ? { partitions: given } : copyOptions(given, optionNames, operator);
  const { partitions, allowEmpty = false, withPath = false, partitionColumns = {}, ...options } = all;
  const uris = [paths].flat().map((path) => resolvePath(path, operator));
  if (partitions !== undefined) checkPartitionCount(partitions, operator);
  checkFlag(allowEmpty, operator, "allowEmpty");
  checkFlag(withPath, operator, "withPath");
  check(uris.length > 0 || allowEmpty, operator, "at least one path, or { allowEmpty: true }", paths);
  checkPartitionColumns(partitionColumns, operator);
  const reading: Reading<Options> = { reader, options: options as Options, withPath };
  const { badRecords = "fail" } = options as BadRecordOptions;
  check(["fail", "skip"].includes(badRecords), operator, `badRecords to be "fail" or "skip"`, badRecords);
  reader.check?.(reading.options);

  async function list(action: Action): Promise<Listing<Portion<Options>[]>> {
    const input = await findInput(engine.store, uris, { allowEmpty, everyFile });
    const marked = keepsTypes && partitionColumns ? await readMarkedTypes(engine.store, input) : undefined;
    const files = input.files.flatMap(({ file, path }): Portion<Options>[] => {
      const columns = inFolders && partitionColumns ? folderColumnsOf(file.uri, path, partitionColumns, marked) : {};
      const wanted = Object.keys(columns).length > 0 ? inFolders!(columns, reading.options, file.uri) : {};
      return wanted ? [{ file, ...wanted }] : [];
    });
    await checkFiles?.(files, reading.options, engine.store);
    const sizes = files.map(({ file }) => file.size);
    const layout = partitions ? layoutByCount(sizes, partitions) : layoutByBytes(sizes, engine.parallelism);
    const splits = await planSplits(files, layout, reading, planningIn(action, engine, operator));
    if (splits.length > 0) splits[0][0] = { ...splits[0][0], passedOver: input.passedOver };
    return {
      splits,
      bytes: sizes.reduce((total, size) => total + size, 0),
      inputs: files.map(({ file }) => identityOf(file)),
    };
  }

  const signature = JSON.stringify([uris, partitions, allowEmpty, partitionColumns]);
  return sourceRdd(engine, operator, signature, list, (split, task) => readSplit(split, reading, task)) as RDD<T>;
}

function checkPartitionColumns(columns: PartitionColumns | false, operator: string): void {
  const isValid = columns === false || (isRow(columns) && Object.values(columns).every(isColumnType));
  check(isValid, operator, `partitionColumns to be false, or types such as { year: "number" }`, columns);
}

function planningIn(action: Action, engine: Engine, operator: string): Planning {
  return {
    store: engine.store,
    async inTasks<Item, Result>(items: readonly Item[], scan: (item: Item, task: TaskContext) => Promise<Result>) {
      const oneEach = items.map((item) => [item]);
      const scans = transduce<Item, Result>(recordsRdd(engine, operator, oneEach), operator, (emit, task) => ({
        push: (item) => scan(item, task).then(emit),
      }));
      return (await action.run(scans, { internal: true })).flat();
    },
  };
}

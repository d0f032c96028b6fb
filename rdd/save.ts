import { digestOf } from "../closure/blob.ts";
import { keptParts } from "../io/commit/kept-parts.ts";
import { checkDestination, type Destination, type Overwrite } from "../io/commit/old-output.ts";
import { type PartPlan, writePart, writePartsByFolder } from "../io/commit/part-writer.ts";
import { publish } from "../io/commit/publish.ts";
import { isPartitionFolder, parsePartitionFolder, partitioning, splitPartitionKey } from "../io/files/hive.ts";
import { compressing, type CompressionOptions } from "../io/formats/compression.ts";
import type { FormatWriter, KeptTable } from "../io/formats/format.ts";
import type { Draft } from "../io/stores/object-store.ts";
import { joinUri, parentOf } from "../io/stores/uri.ts";
import { check } from "./arguments.ts";
import { oneToOne } from "./dependency.ts";
import type { Action } from "./engine.ts";
import { copyOptions, resolvePath, type TableSaveOptions } from "./file-options.ts";
import { parentsFirst, parentsOf } from "./lineage.ts";
import { act, transduce } from "./primitives.ts";
import type { RDD } from "./rdd.ts";

/** What sets one kind of save apart from the others. */
export interface FileTarget<Options, Schema> {
  readonly operator: string;
  readonly optionNames: readonly string[];
  /** Must be registered with `shareWithTasks`. */
  readonly writer: FormatWriter<Options, Schema>;
  /** Whether the fields that go into folders are read back with their types. */
  readonly keepsTypes?: boolean;
  /** Takes the fields that go into folders out of the columns that the options declare. */
  readonly without?: (fields: readonly string[], options: Options) => Options;
}

interface Save<Options, Schema> extends FileTarget<Options, Schema> {
  readonly destination: Destination;
  readonly options: Options;
}

/** What a pass over the records finds. */
interface Survey<Schema> {
  readonly schema: Schema;
  /** The keys of the partitions that they go to. */
  readonly keys: readonly string[];
}

export function save<Options, Schema>(
  rdd: RDD<unknown>,
  target: FileTarget<Options, Schema>,
  path: string,
  given: TableSaveOptions = {},
): Promise<void> {
  const { operator, keepsTypes } = target;
  return act(rdd, operator, async (action) => {
    const folder = resolvePath(path, operator);
    const { overwrite = false, partitionBy: columns = [], ...rest } = copyOptions(given, target.optionNames, operator);
    const partitionBy = [columns].flat();
    checkLayout(operator, overwrite, partitionBy);
    target.writer.check?.(rest as Options);
    const options = target.without?.(partitionBy, rest as Options) ?? (rest as Options);

    await action.measure(rdd);
    const { store } = rdd.node.engine;
    const tag = digestOf(action.id).slice(0, 16);
    const destination = { store, folder, tag, overwrite, partitionBy, keepsTypes, inputs: inputsOf(rdd) };
    await action.remember("checked", () => checkDestination(destination));
    await action.drafting(folder, tag, async () => {
      const drafts = await writeDrafts(action, rdd, { ...target, destination, options });
      await publish(destination, drafts, (name, compute) => action.remember(name, compute));
    });
  });
}

function checkLayout(operator: string, overwrite: Overwrite, partitionBy: readonly string[]): void {
  const isKnown = [true, false, "partitions", "all"].includes(overwrite);
  check(isKnown, operator, `overwrite to be true, false, "partitions" or "all"`, overwrite);
  const areNames = partitionBy.every((name, i) => typeof name === "string" && name && partitionBy.indexOf(name) === i);
  check(areNames, operator, "partitionBy to be the names of distinct fields", partitionBy);
  const need = `partitionBy to go with { overwrite: "partitions" }`;
  check(overwrite !== "partitions" || partitionBy.length > 0, operator, need, undefined);
}

function inputsOf(rdd: RDD<unknown>): Set<string> {
  const recipes = parentsFirst(rdd, parentsOf).map(({ node }) => node.recipe);
  return new Set(recipes.flatMap((recipe) => (recipe.kind === "splits" && recipe.listing.value?.inputs) || []));
}

async function writeDrafts<Options, Schema>(
  action: Action,
  rdd: RDD<unknown>,
  { operator, writer, destination, options: given }: Save<Options, Schema>,
): Promise<Draft[]> {
  const { store, folder, tag, partitionBy } = destination;
  const { compression } = given as CompressionOptions;
  const { extension } = compressing(writer, compression);
  const byFolder = partitionBy.length > 0;
  const { schema: agreement, types } = writer;
  const declared = agreement?.declared(given);
  const infers = agreement !== undefined && declared === undefined;
  let records = byFolder ? sortedByFolder(rdd, operator, partitionBy) : rdd;
  // Inferring takes a pass of its own. Through the cache, the job's functions still run once for each record.
  if (infers && !records.node.reuse) {
    records = records.derive({ operator, recipe: { kind: "concat" }, dependencies: [oneToOne(records)] }).cache();
  }
  try {
    const found = infers ? await survey(action, records, { operator, writer }, byFolder) : undefined;
    const schema = found ? found.schema : (declared as Schema);
    const folders = found?.keys.map((key) => joinUri(folder, splitPartitionKey(key)[0]));
    const options = types
      ? await action.remember("types", async () => types.settle(given, schema, await keptTable(destination, folders)))
      : given;
    const plan: PartPlan = {
      folder,
      tag,
      extension,
      open: (write) => compressing(writer, compression).open(write, options, schema),
    };
    const parts = transduce<never, Draft>(records as RDD<never>, operator, (emit, task) =>
      (byFolder ? writePartsByFolder : writePart)(plan, emit, task),
    );
    const discard = (drafts: Draft[]): Promise<unknown> =>
      Promise.allSettled(drafts.map((draft) => store.discard(draft)));
    const drafts = (await action.run(parts, { internal: infers, discard })).flat();
    // Only now is it certain which partitions are replaced, and another save may have added some in the meantime.
    const written = drafts.map(({ uri }) => parentOf(uri)!);
    if (types) await action.remember("agreed", async () => types.check(options, await keptTable(destination, written)));
    return drafts;
  } finally {
    if (records !== rdd) records.unpersist();
  }
}

/** Without the folders that the save writes, any partition counts as kept. */
async function keptTable(destination: Destination, written?: readonly string[]): Promise<KeptTable> {
  const { store, folder, partitionBy } = destination;
  const names = folder.split("/");
  const partitions = names.slice(names.findLastIndex((name) => !isPartitionFolder(name)) + 1);
  const folderColumns = [...partitions.map((name) => parsePartitionFolder(name)[0]), ...partitionBy];
  return { store, folderColumns, parts: await keptParts(destination, written && new Set(written)) };
}

/** Pairs of a folder's path and a row, sorted within each partition. */
function sortedByFolder(rdd: RDD<unknown>, operator: string, partitionBy: readonly string[]): RDD<unknown> {
  const pairs = transduce(rdd, operator, (emit) => {
    const toPair = partitioning(partitionBy);
    return { push: (record) => emit(toPair(record)) };
  });
  return pairs.derive({ operator, recipe: { kind: "sort", ascending: true }, dependencies: [oneToOne(pairs)] });
}

async function survey<Options, Schema>(
  action: Action,
  records: RDD<unknown>,
  { operator, writer }: Pick<FileTarget<Options, Schema>, "operator" | "writer">,
  arePairs: boolean,
): Promise<Survey<Schema>> {
  const surveys = transduce<unknown, Survey<Schema>>(records, operator, (emit) => {
    const agreement = writer.schema!;
    const keys: string[] = [];
    let schema = agreement.empty();
    return {
      push(record) {
        const pair = record as [key: string, row: unknown];
        if (arePairs && pair[0] !== keys.at(-1)) keys.push(pair[0]);
        schema = agreement.add(schema, arePairs ? pair[1] : record);
      },
      end: () => emit({ schema, keys }),
    };
  });
  const agreement = writer.schema!;
  const found = (await action.run(surveys)).flat();
  return {
    schema: found.reduce((all, { schema }) => agreement.merge(all, schema), agreement.empty()),
    keys: found.flatMap(({ keys }) => keys),
  };
}

import { digestOf } from "../closure/parcel.ts";
import { partitioning } from "../files/hive.ts";
import { checkDestination, type Destination, type Overwrite } from "../files/old-output.ts";
import { type PartPlan, writePart, writePartsByFolder } from "../files/part-writer.ts";
import { publish } from "../files/publish.ts";
import { compressing, type CompressionOptions } from "../formats/compression.ts";
import type { FormatWriter } from "../formats/format.ts";
import type { Draft } from "../storage/object-store.ts";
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
  { operator, writer, destination, options }: Save<Options, Schema>,
): Promise<Draft[]> {
  const { store, folder, tag, partitionBy } = destination;
  const { compression } = options as CompressionOptions;
  const { extension } = compressing(writer, compression);
  const byFolder = partitionBy.length > 0;
  const agreement = writer.schema;
  const declared = agreement?.declared(options);
  const infers = agreement !== undefined && declared === undefined;
  let records = byFolder ? sortedByFolder(rdd, operator, partitionBy) : rdd;
  // Inferring takes a pass of its own. Through the cache, the job's functions still run once for each record.
  if (infers && !records.node.reuse) {
    records = records.derive({ operator, recipe: { kind: "concat" }, dependencies: [oneToOne(records)] }).cache();
  }
  try {
    const schema = infers ? await inferSchema(action, records, { operator, writer }, byFolder) : (declared as Schema);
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
    return (await action.run(parts, { internal: infers, discard })).flat();
  } finally {
    if (records !== rdd) records.unpersist();
  }
}

/** Pairs of a folder's path and a row, sorted within each partition. */
function sortedByFolder(rdd: RDD<unknown>, operator: string, partitionBy: readonly string[]): RDD<unknown> {
  const pairs = transduce(rdd, operator, (emit) => {
    const toPair = partitioning(partitionBy);
    return { push: (record) => emit(toPair(record)) };
  });
  return pairs.derive({ operator, recipe: { kind: "sort", ascending: true }, dependencies: [oneToOne(pairs)] });
}

async function inferSchema<Schema>(
  action: Action,
  records: RDD<unknown>,
  { operator, writer }: Pick<FileTarget<never, Schema>, "operator" | "writer">,
  arePairs: boolean,
): Promise<Schema> {
  const schemas = transduce<unknown, Schema>(records, operator, (emit) => {
    const agreement = writer.schema!;
    let schema = agreement.empty();
    return {
      push: (record) => void (schema = agreement.add(schema, arePairs ? (record as unknown[])[1] : record)),
      end: () => emit(schema),
    };
  });
  const agreement = writer.schema!;
  return (await action.run(schemas)).flat().reduce((all, next) => agreement.merge(all, next), agreement.empty());
}

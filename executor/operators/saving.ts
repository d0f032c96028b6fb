import type { Sink } from "../../common/sink.ts";
import { type PartPlan, writePart, writePartsByFolder } from "../../io/commit/part-writer.ts";
import { partitioning } from "../../io/files/hive.ts";
import { compressing, type CompressionOptions } from "../../io/formats/compression.ts";
import type { WriteSettings } from "../../io/formats/format.ts";
import { WRITERS } from "../../io/formats/formats.ts";
import type { InferredSchema } from "../../plan/passes.ts";
import type { SinkOperators } from "../operator-context.ts";

export const SAVING: SinkOperators<"keyByFolder" | "inferSchema" | "write"> = {
  keyByFolder({ columns }, emit) {
    const toPair = partitioning(columns);
    return { push: (record) => emit(toPair(record)) };
  },

  inferSchema({ format, byFolder }, emit) {
    const agreement = WRITERS[format].schema!;
    const folderKeys: string[] = [];
    let schema = agreement.empty();
    return {
      push(record) {
        const pair = record as [key: string, row: unknown];
        if (byFolder && pair[0] !== folderKeys.at(-1)) folderKeys.push(pair[0]);
        schema = agreement.add(schema, byFolder ? pair[1] : record);
      },
      end: () => emit({ schema, folderKeys } satisfies InferredSchema),
    };
  },

  write(operator, emit, context) {
    const { format, byFolder, folder, tag } = operator;
    const { options, schema } = (context.passResult ?? operator) as WriteSettings<object, unknown>;
    const writer = compressing(WRITERS[format], (options as CompressionOptions).compression);
    const plan: PartPlan = {
      folder,
      tag,
      extension: writer.extension,
      open: (write) => writer.open(write, options, schema),
    };
    return (byFolder ? writePartsByFolder : writePart)(plan, emit, context) as Sink<unknown>;
  },
};

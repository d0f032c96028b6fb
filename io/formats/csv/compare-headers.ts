import pMap from "p-map";
import { InputError } from "../../../common/errors.ts";
import { excerpt } from "../../../common/excerpt.ts";
import {
  ConditionFailedError,
  MissingObjectError,
  type ObjectInfo,
  type ObjectStore,
} from "../../stores/object-store.ts";
import { nameOf } from "../../stores/uri.ts";
import { TextSource } from "../text/text-source.ts";
import { foldCase } from "./column-names.ts";
import { NO_HEADER_ADVICE } from "./header.ts";
import { type CsvLayout, saveTagOf, sniffLayout } from "./layout.ts";
import type { CsvReadOptions } from "./options.ts";

const MAX_FILES = 8;

interface CsvInput {
  readonly file: ObjectInfo;
  readonly options?: CsvReadOptions;
}

interface Top extends CsvLayout {
  readonly uri: string;
}

/**
 * In a table that is all text, a header looks like any row. It still shows in that the files share it, so the driver
 * compares a few, and refuses a first row that stands alone.
 */
export async function compareHeaders(
  inputs: readonly CsvInput[],
  options: CsvReadOptions,
  store: ObjectStore,
): Promise<void> {
  if (options.columns || options.header) return;
  const filled = inputs.filter(({ file }) => file.size > 0);
  if (filled.length === 1 && !isSparkPart(filled[0].file.uri)) return;
  const step = Math.ceil(filled.length / MAX_FILES);
  const sample = filled.filter((_, index) => index % step === 0);
  const tops = (await pMap(sample, (input) => topOf(input.file, input.options ?? options, store))).flat();

  for (const top of tops.filter(({ isHeaderCertain }) => !isHeaderCertain)) {
    const others = tops.filter((other) => other !== top);
    if (others.some((other) => namesOf(other) === namesOf(top))) continue;
    const rival = others.find((other) => !other.isHeaderCertain && mayShareTable(top, other));
    if (!rival && !isSparkPart(top.uri)) continue;
    const reason = rival ? `${rival.uri} starts with ${excerpt(rival.headerText)}` : "Spark writes none by default";
    throw new InputError(
      `${top.uri} starts with ${excerpt(top.headerText)}, which may be no header: ${reason}. ${NO_HEADER_ADVICE}`,
    );
  }
}

const isSparkPart = (uri: string): boolean => /^part-([mr]-)?\d/.test(nameOf(uri)) && !saveTagOf(uri);

const namesOf = ({ keys }: Top): string => JSON.stringify(keys.map(foldCase).sort());

const mayShareTable = (a: Top, b: Top): boolean =>
  a.keys.length === b.keys.length && saveTagOf(a.uri) === saveTagOf(b.uri);

/** A fault in the file is left to the task that reads it. */
async function topOf(file: ObjectInfo, options: CsvReadOptions, store: ObjectStore): Promise<Top[]> {
  try {
    const { answer: layout, chunks } = await sniffLayout(new TextSource(file, options, store), options);
    await chunks.return?.();
    return layout.headerText === undefined ? [] : [{ ...layout, uri: file.uri }];
  } catch (error) {
    if ([InputError, ConditionFailedError, MissingObjectError].some((type) => error instanceof type)) return [];
    throw error;
  }
}

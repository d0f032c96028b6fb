import { readFileSync } from "node:fs";
import { messageOf, UsageError } from "../common/errors.ts";
import { parseExactly } from "../io/formats/json/parse-exactly.ts";

export interface ArgumentOptions {
  readonly args?: string;
  readonly argsFile?: string;
}

/** The value of `--args` or `--args-file`. */
export function jobArguments({ args = "{}", argsFile }: ArgumentOptions): unknown {
  try {
    return parseExactly(
      argsFile === undefined ? args : new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(argsFile)),
    );
  } catch (error) {
    const advice =
      argsFile === undefined
        ? `--args takes JSON in quotes, such as '{"input":"books/"}'. For a file, use --args-file.`
        : `--args-file takes a file of JSON in UTF-8, which ${argsFile} is not.`;
    throw new UsageError(`${advice} (${messageOf(error)})`);
  }
}

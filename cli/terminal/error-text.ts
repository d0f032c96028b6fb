import { printable } from "../../client/log-lines.ts";
import type { ErrorData } from "../../common/error-data.ts";

const MAX_FRAMES = 8;
const FRAME = /^\s+at (?:async )?(?:.*? \()?(.+:\d+):\d+\)?$/;
/** The job's frames have been mapped to relative paths. Node's, Mayfly's and unmapped ones have not. */
const NOT_THE_JOBS = /^(\/|[A-Za-z]:\\|file:|node:|mayfly-(job|generated):|eval at |<anonymous>)/;
/** Kinds that say no more than their message does. */
const PLAIN_KINDS = /^(|Mayfly|Usage|Run|TaskFailed)Error$/;

/** An error's message, and the lines of the job that led to it. */
export function formatError({ name, message, stack }: ErrorData): string {
  const frames = stack.split("\n").flatMap((line) => {
    const place = FRAME.exec(line)?.[1];
    return place && !NOT_THE_JOBS.test(place) ? [{ place, line: `  ${line.trim()}` }] : [];
  });
  const isSaid = frames.length === 1 && [",", ")"].some((end) => message.includes(`at ${frames[0].place}${end}`));
  const lines = isSaid ? [] : frames.slice(0, MAX_FRAMES).map(({ line }) => line);
  const kind = PLAIN_KINDS.test(name) ? "Error" : name;
  return printable(`${[/^\w+Error: /.test(message) ? message : `${kind}: ${message}`, ...lines].join("\n")}\n`);
}

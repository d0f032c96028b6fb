import { InputError } from "../../../common/errors.ts";
import { KB, MB } from "../../../common/units.ts";
import type { TaskContext } from "../../task-context.ts";
import { prepend } from "../compression/unpack.ts";
import type { Piece } from "../format.ts";
import { LineEnds } from "./lines.ts";
import { Malformed, type RecordParser } from "./record-parser.ts";
import type { TextSource } from "./text-source.ts";

/** How much of a file before a piece is read to give an error its line number. */
const MAX_RECOUNT = 256 * MB;

/** Gives a batch of records for each chunk. */
export async function* readRecords(
  chunks: AsyncIterable<string>,
  parser: RecordParser,
  task: TaskContext,
): AsyncGenerator<unknown[]> {
  try {
    for await (const text of chunks) {
      parser.feed(text);
      yield* takeBatch(parser, task);
    }
    parser.flush(true);
  } catch (error) {
    // With the records before it delivered, `take` meets a fault or not wherever the chunks end.
    if (error instanceof Malformed) yield* takeBatch(parser, task);
    throw error;
  }
  yield* takeBatch(parser, task);
}

export function* takeBatch(parser: RecordParser, task: TaskContext): Generator<unknown[]> {
  const { records, counts } = parser;
  parser.records = [];
  parser.counts = {};
  for (const [name, amount] of Object.entries(counts)) if (amount > 0) task.count(name, amount);
  if (records.length > 0) yield records;
}

/**
 * Shows `decide` ever longer starts of a file until it gives an answer, and hands back all the text. The lengths are
 * fixed, so the driver and a task decide alike.
 */
export async function sniff<T>(
  source: TextSource,
  decide: (head: string, isAll: boolean) => T | undefined,
): Promise<{ answer: T; chunks: AsyncIterableIterator<string> }> {
  const iterator = source.read();
  const taken: string[] = [];
  try {
    for (let wanted = 16 * KB, length = 0; ; wanted *= 4) {
      while (length <= wanted) {
        const { done, value } = await iterator.next();
        if (done) break;
        taken.push(value);
        length += value.length;
      }
      const answer = decide(taken.join("").slice(0, wanted), length <= wanted);
      if (answer !== undefined) return { answer, chunks: prepend(taken, iterator) };
    }
  } catch (error) {
    await iterator.return(undefined);
    throw await explain(error, source);
  }
}

/** Gives a fault its file and line. Lines are counted only now, by reading again, so that good files pay nothing. */
export async function explain(error: unknown, source: TextSource, piece?: Piece): Promise<unknown> {
  if (!(error instanceof Malformed)) return error;
  const { line: lineInPiece, column } = await locate(source.read(piece), error.position);
  let line = lineInPiece;
  let origin = "";
  if (piece && piece.start > MAX_RECOUNT) origin = ` counted from byte ${await source.firstLineOf(piece)}`;
  else if (piece?.start) line += (await locate(source.read({ start: 0, end: piece.start }), Infinity)).line - 1;
  const place = `line ${line}${origin}${column > 1 ? `, character ${column}` : ""}`;
  return new InputError(`${source.file.uri}, ${place}: ${error.message}`);
}

async function locate(chunks: AsyncIterable<string>, position: number): Promise<{ line: number; column: number }> {
  let line = 1;
  let column = 1;
  for await (const chunk of chunks) {
    const text = chunk.slice(0, Math.max(position, 0));
    const ends = new LineEnds(text);
    let start = 0;
    for (let end = ends.next(0); end < text.length; end = ends.next(start)) {
      start = ends.after(end);
      line++;
      column = 1;
    }
    column += text.length - start;
    position -= chunk.length;
    if (position <= 0) break;
  }
  return { line, column };
}

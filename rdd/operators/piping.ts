import { spawn } from "node:child_process";
import { once } from "node:events";
import { shareWithTasks } from "../../closure/shared.ts";
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { type Push, pushAll, type Sink, type Wait } from "../../common/sink.ts";
import { KB } from "../../common/units.ts";
import type { TaskContext } from "../../io/task-context.ts";
import { check } from "../arguments.ts";
import { transduce } from "../primitives.ts";
import type { RDD } from "../rdd.ts";

const BATCH_LENGTH = 64 * KB;
const ERROR_TAIL = 300;

/** How `pipe` starts its command. */
export interface PipeOptions {
  /** Variables to add to the command's environment. */
  readonly env?: Readonly<Record<string, string>>;
}

async function emitLines(output: AsyncIterable<Uint8Array>, emit: Push<string>): Promise<void> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  let unfinished = "";
  for await (const chunk of output) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    await pushAll(lines, (line) => emit(line.endsWith("\r") ? line.slice(0, -1) : line));
  }
  unfinished += decoder.decode();
  if (unfinished) await emit(unfinished);
}

function pipeThrough(
  [program, ...args]: readonly string[],
  env: PipeOptions["env"],
  emit: Push<string>,
  task: TaskContext,
): Sink<unknown> {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  task.defer(() => child.kill("SIGKILL"));
  let errorTail = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (errorTail = (errorTail + text).slice(-ERROR_TAIL)));
  // A command such as `head` may close its input early. Its exit code tells whether that was a failure.
  child.stdin.on("error", () => {});
  const finished = Promise.all([once(child, "close"), emitLines(child.stdout, emit)]).then(([[code, signal]]) => {
    if (code !== 0)
      throw new Error(`The command ${program} ended with ${signal ?? `exit code ${code}`}. ${errorTail.trim()}`);
  });
  let hasFailed = false;
  finished.catch(() => {
    hasFailed = true;
    child.stdin.destroy();
  });

  let batch = "";
  const flush = (): Wait => {
    const written = new Promise((resolve) => child.stdin.write(batch, resolve));
    batch = "";
    return written.then(() => (hasFailed ? finished : undefined));
  };
  return {
    push(record) {
      if (typeof record === "object" || typeof record === "function" || record === undefined)
        throw new UsageError(
          `pipe needs strings or numbers, but a record is ${excerpt(record)}. Turn it into a line with map.`,
        );
      batch += `${String(record)}\n`;
      return batch.length < BATCH_LENGTH ? undefined : flush();
    },
    end() {
      child.stdin.end(batch);
      return finished;
    },
  };
}

shareWithTasks({ pipeThrough });

export class Piping {
  /** Runs a command, such as `["sort", "-u"]`, with no shell, on each partition: records in and out are lines. */
  pipe(this: RDD<string | number | bigint | boolean>, command: readonly string[], options?: PipeOptions): RDD<string> {
    const isList = Array.isArray(command) && command.length > 0 && command.every((word) => typeof word === "string");
    check(isList, "pipe", 'a command and its arguments as a list, such as ["grep", "error"]', command);
    const { env, ...unknown } = options ?? {};
    check(Object.keys(unknown).length === 0, "pipe", "one list, then the options { env }", options);
    return transduce(this, "pipe", (emit, task) => pipeThrough(command, env, emit, task), { hasSideEffects: true });
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { UsageError } from "../../common/errors.ts";
import { excerpt } from "../../common/excerpt.ts";
import { type Push, pushAll, type Sink, type Wait } from "../../common/sink.ts";
import { KB } from "../../common/units.ts";
import type { TaskContext } from "../../io/task-context.ts";
import type { OperatorOf } from "../../plan/operator.ts";

const BATCH_LENGTH = 64 * KB;
const ERROR_TAIL = 300;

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

export function pipe(
  { command: [program, ...args], env }: OperatorOf<"pipe">,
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

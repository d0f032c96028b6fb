import { Console } from "node:console";
import { divertOutput } from "../common/divert-output.ts";
import { KB } from "../common/units.ts";
import type { TaskOutcome } from "../plan/task/outcome.ts";

const MAX_LOG_LENGTH = 16 * KB;

let log = "";
let dropped = 0;

function record(text: string): void {
  const kept = text.slice(0, MAX_LOG_LENGTH - log.length);
  log += kept;
  dropped += text.length - kept.length;
}

/** Diverts all that this process prints, from now on. Lambda's console bypasses the streams, so it is replaced too. */
export function captureOutput(): void {
  divertOutput(record);
  Object.assign(console, new Console(process.stdout));
}

/** Adds what was printed since the last call. */
export function withLog(outcome: TaskOutcome): TaskOutcome {
  const text = dropped > 0 ? `${log}\n… ${dropped} more characters were not kept\n` : log;
  log = "";
  dropped = 0;
  return text ? { ...outcome, log: text } : outcome;
}

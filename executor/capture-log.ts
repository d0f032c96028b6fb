import { Console } from "node:console";
import { Writable } from "node:stream";
import { KB } from "../common/units.ts";
import type { TaskOutcome } from "../plan/task/outcome.ts";

const MAX_LOG_LENGTH = 16 * KB;

let log = "";
let dropped = 0;

function record(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
  const text = typeof chunk === "string" ? chunk : Buffer.from(chunk).toString();
  const kept = text.slice(0, MAX_LOG_LENGTH - log.length);
  log += kept;
  dropped += text.length - kept.length;
  const done = rest.at(-1);
  if (typeof done === "function") done();
  return true;
}

/** Diverts all that this process prints, from now on. Lambda's console bypasses the streams, so it is replaced too. */
export function captureOutput(): void {
  process.stdout.write = process.stderr.write = record;
  Object.assign(console, new Console(new Writable({ write: record, decodeStrings: false })));
}

/** Adds what was printed since the last call. */
export function withLog(outcome: TaskOutcome): TaskOutcome {
  const text = dropped > 0 ? `${log}\n… ${dropped} more characters were not kept\n` : log;
  log = "";
  dropped = 0;
  return text ? { ...outcome, log: text } : outcome;
}

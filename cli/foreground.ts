import { formatLog, printable } from "../client/log-lines.ts";
import { LocalTarget } from "../client/targets/local.ts";
import type { Start, Target } from "../client/targets/target.ts";
import type { LogEntry, RunStatus } from "../driver/report/report.ts";
import type { RunLog } from "../driver/report/run-log.ts";
import type { RunPaths } from "../driver/run/paths.ts";
import type { StoredStatus } from "../driver/run/status.ts";
import { hostJob } from "./host-job.ts";
import { LiveDisplay } from "./terminal/live-display.ts";
import { type Display, PlainDisplay } from "./terminal/plain-display.ts";
import { isInteractive } from "./terminal/streams.ts";

/** One Ctrl-C can arrive twice: from the terminal, and passed on by npx. */
const ECHO_MS = 1000;

/** Sees a run through at the terminal: it shows progress and logs, and cancels on Ctrl-C. */
export async function runInForeground(
  target: Target,
  paths: RunPaths,
  { runId, job }: RunStatus,
  start: Start,
): Promise<StoredStatus> {
  const display = isInteractive ? new LiveDisplay() : new PlainDisplay();
  display.write(`Running ${printable(job)} as ${runId}\n`);
  let runLog: RunLog | undefined;
  // What the job prints here is shown whole and as it is. The run's log keeps a copy, for the report.
  const show = (text: string): void => {
    display.write(text);
    runLog?.keep("driver", text);
  };
  const stopper = target instanceof LocalTarget ? hostJob(show) : undefined;
  const watcher = {
    log: (entry: LogEntry) => display.write(formatLog(entry)),
    progress: (status: RunStatus) => display.update(status),
  };
  const signal = cancelOnInterrupt(display);
  let last: StoredStatus | undefined;
  try {
    return (last = await target.run(paths, { ...start, watcher, signal, stopper, onLog: (log) => (runLog = log) }));
  } finally {
    display.close(last);
  }
}

function cancelOnInterrupt(display: Display): AbortSignal {
  const controller = new AbortController();
  const cancel = (): void => {
    if (controller.signal.aborted) return;
    display.write("Cancelling. Press Ctrl-C again to leave without cleaning up.\n");
    controller.abort();
    setTimeout(() => process.off("SIGINT", cancel), ECHO_MS).unref();
  };
  process.on("SIGINT", cancel);
  return controller.signal;
}

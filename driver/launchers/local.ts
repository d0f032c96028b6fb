import type { TaskDescription } from "../../plan/task/description.ts";
import type { Launch, Launcher } from "../launcher.ts";
import { isOutOfMemory, LocalWorker, type WorkerOptions } from "./worker-process.ts";

export interface LocalOptions extends WorkerOptions {
  readonly timeoutMs: number;
}

/** More would only slow the start of a small job. */
const WORKERS_STARTED_EARLY = 2;

/** Runs tasks in child processes: a thread's memory cannot be capped, and its running out would end the driver. */
export class LocalLauncher implements Launcher {
  readonly slots: number;
  readonly memoryMb: number;
  readonly timeoutMs: number;
  private readonly options: WorkerOptions;
  private readonly workers = new Set<LocalWorker>();
  private isClosed = false;

  constructor(options: LocalOptions) {
    this.options = options;
    this.slots = options.workers;
    this.memoryMb = options.memoryMb;
    this.timeoutMs = options.timeoutMs;
  }

  /** Lets workers start up while the driver is still bundling the job. */
  warmUp(): void {
    while (this.workers.size < Math.min(this.slots, WORKERS_STARTED_EARLY)) this.startWorker();
  }

  launch(description: TaskDescription): Launch {
    const worker = [...this.workers].find(({ isIdle }) => isIdle) ?? this.startWorker();
    const { isWarm } = worker;
    let isStopped = false;
    let run = worker.run(description);
    const outcome = run.outcome.then(async (first) => {
      if (!isOutOfMemory(first) || !isWarm || isStopped || this.isClosed) return first;
      // The memory may be what earlier tasks left. Only a new worker shows what this one needs.
      run = this.startWorker().run(description);
      return run.outcome;
    });
    return { outcome, stop: () => ((isStopped = true), run.stop()) };
  }

  adopt(): undefined {
    return undefined;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(Array.from(this.workers, (worker) => worker.kill()));
  }

  private startWorker(): LocalWorker {
    const worker: LocalWorker = new LocalWorker(this.options, () => this.workers.delete(worker));
    this.workers.add(worker);
    return worker;
  }
}

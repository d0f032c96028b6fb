import type { TaskDescription } from "../../core/task/description.ts";
import type { Launch, Launcher } from "../launcher.ts";
import { LocalWorker } from "./local-worker.ts";
import { workerFlags } from "./worker-flags.ts";

export interface LocalOptions {
  /** The built `functions/task/local-worker.ts`. */
  readonly workerFile: string;
  readonly workers: number;
  readonly memoryMb: number;
  readonly timeoutMs: number;
}

/** More would only slow the start of a small job. */
const WORKERS_STARTED_EARLY = 2;

/** Runs tasks in child processes: a thread's memory cannot be capped, and its running out would end the driver. */
export class LocalLauncher implements Launcher {
  readonly slots: number;
  readonly memoryMb: number;
  readonly timeoutMs: number;
  private readonly workerFile: string;
  private readonly workers = new Set<LocalWorker>();

  constructor({ workerFile, workers, memoryMb, timeoutMs }: LocalOptions) {
    this.workerFile = workerFile;
    this.slots = workers;
    this.memoryMb = memoryMb;
    this.timeoutMs = timeoutMs;
  }

  /** Lets workers start up while the driver is still bundling the job. */
  warmUp(): void {
    while (this.workers.size < Math.min(this.slots, WORKERS_STARTED_EARLY)) this.startWorker();
  }

  launch(description: TaskDescription, preferred?: string): Launch {
    const idle = [...this.workers].filter((worker) => worker.isIdle);
    return (idle.find(({ id }) => id === preferred) ?? idle[0] ?? this.startWorker()).run(description);
  }

  adopt(): undefined {
    return undefined;
  }

  isIdle(id: string): boolean {
    return [...this.workers].some((worker) => worker.id === id && worker.isIdle);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.workers, (worker) => worker.kill()));
  }

  private startWorker(): LocalWorker {
    const flags = workerFlags(this.slots, this.memoryMb);
    const worker: LocalWorker = new LocalWorker(this.workerFile, this.memoryMb, flags, () =>
      this.workers.delete(worker),
    );
    this.workers.add(worker);
    return worker;
  }
}

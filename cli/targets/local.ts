import { spawn } from "node:child_process";
import { availableParallelism, homedir, hostname, totalmem } from "node:os";
import { join } from "node:path";
import { VCPU_MEMORY_MB } from "../../core/aws-limits.ts";
import { RunError } from "../../core/errors.ts";
import { check } from "../../core/rdd/arguments.ts";
import { createStore } from "../../core/storage/create-store.ts";
import { isS3, resolveUri } from "../../core/storage/uri.ts";
import { MB } from "../../core/units.ts";
import { systemClock } from "../../driver/clock.ts";
import { LocalLauncher } from "../../driver/launchers/local.ts";
import { drive } from "../../driver/run/drive.ts";
import type { RunPaths } from "../../driver/run/paths.ts";
import { cancelRun } from "../../driver/run/runs.ts";
import type { StoredStatus } from "../../driver/run/status.ts";
import { Stopper } from "../../driver/run/stopper.ts";
import { builtFile } from "../installation.ts";
import { follow } from "./follow.ts";
import { tidyHome } from "./local-home.ts";
import type { Start, Target, TargetOptions } from "./target.ts";

const MIN_MEMORY_MB = 128;
const DEFAULT_TIMEOUT_SECONDS = 900;
const SHARE_OF_MACHINE = 0.75;

/** Runs the driver in this process, and tasks in child processes. */
export class LocalTarget implements Target {
  readonly store = createStore({ localPaths: true });
  readonly clock = systemClock;
  readonly process = { name: `${process.pid}@${hostname()}`, hasDied };
  readonly root: string;
  readonly parallelism: number;
  private readonly launcher: LocalLauncher;

  constructor({
    workers = availableParallelism(),
    taskMemory,
    taskTimeout = DEFAULT_TIMEOUT_SECONDS,
    home,
  }: TargetOptions) {
    check(Number.isInteger(workers) && workers >= 1, "The number of workers", "a whole number above 0", workers);
    const machineMb = Math.min(totalmem(), process.constrainedMemory() || Infinity) / MB;
    const fairShare = Math.max(2 * MIN_MEMORY_MB, Math.floor((SHARE_OF_MACHINE * machineMb) / workers));
    const memoryMb = taskMemory ?? Math.min(VCPU_MEMORY_MB, fairShare);
    check(
      Number.isInteger(memoryMb) && memoryMb >= MIN_MEMORY_MB,
      "Task memory",
      `${MIN_MEMORY_MB} MB or more`,
      memoryMb,
    );
    check(taskTimeout > 0, "The task timeout", "a number of seconds above 0", taskTimeout);
    this.root = resolveUri(home ?? (process.env.MAYFLY_HOME || join(homedir(), ".mayfly")));
    this.parallelism = workers;
    this.launcher = new LocalLauncher({
      workerFile: builtFile("worker/index.cjs"),
      workers,
      memoryMb,
      timeoutMs: 1000 * taskTimeout,
    });
  }

  async prepare(): Promise<void> {
    this.launcher.warmUp();
    if (!isS3(this.root)) await tidyHome(this.root);
  }

  async run(paths: RunPaths, start: Start): Promise<StoredStatus> {
    const { stopper = new Stopper() } = start;
    const cancel = (): void => stopper.cancel();
    const giveUp = (): void => stopper.fail(new RunError("The job awaits a promise that can never settle."));
    if (start.signal?.aborted) cancel();
    start.signal?.addEventListener("abort", cancel);
    process.on("beforeExit", giveUp);
    try {
      const { status } = await drive({ ...this, name: "local", launcher: this.launcher }, paths, { ...start, stopper });
      return status.state === "running" ? await follow(this, paths, start, () => this.run(paths, start)) : status;
    } finally {
      process.off("beforeExit", giveUp);
      start.signal?.removeEventListener("abort", cancel);
    }
  }

  async detach({ runId }: RunPaths, { maxCost }: Start): Promise<void> {
    const { slots, memoryMb, timeoutMs } = this.launcher;
    const settings = { workers: slots, "task-memory": memoryMb, "task-timeout": timeoutMs / 1000, "max-cost": maxCost };
    const flags = Object.entries(settings).flatMap(([name, value]) =>
      value === undefined ? [] : `--${name}=${value}`,
    );
    const env = { ...process.env, MAYFLY_HOME: this.root };
    spawn(process.execPath, [builtFile("cli.js"), "resume", runId, ...flags], {
      detached: true,
      stdio: "ignore",
      env,
    }).unref();
  }

  cancel(paths: RunPaths): Promise<StoredStatus> {
    return cancelRun(this, paths);
  }

  close(): Promise<void> {
    return this.launcher.close();
  }
}

function hasDied(name: string): boolean {
  const [pid, host] = name.split("@");
  try {
    // Signal 0 only asks whether the process exists.
    return host === hostname() && !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

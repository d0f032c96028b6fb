import type { DriverCode } from "../../closure/job-code.ts";
import type { Backend } from "../backend.ts";
import { DriverEngine, type Interceptor } from "../job/engine.ts";
import type { Replay } from "../job/replay.ts";
import type { Recorder } from "../report/recorder.ts";
import type { RunLog } from "../report/run-log.ts";
import { Caches } from "../scheduler/caches.ts";
import { Describer } from "../scheduler/describer.ts";
import { Dispatcher } from "../scheduler/dispatcher.ts";
import { Ledger } from "../scheduler/ledger.ts";
import { Losses } from "../scheduler/losses.ts";
import { ResultReader } from "../scheduler/result-reader.ts";
import { Rounds } from "../scheduler/rounds.ts";
import { Scheduler } from "../scheduler/scheduler.ts";
import { Stages } from "../scheduler/stages.ts";
import type { Journal } from "./journal.ts";
import type { RunPaths } from "./paths.ts";
import type { RunRequest } from "./request.ts";
import type { Stopper } from "./stopper.ts";

export interface Groundwork extends Pick<Backend, "store" | "launcher" | "clock"> {
  readonly paths: RunPaths;
  readonly request: RunRequest;
  readonly timeZone?: string;
  readonly code: DriverCode;
  readonly journal: Journal;
  readonly replay: Replay;
  readonly recorder: Recorder;
  readonly log: RunLog;
  readonly stopper: Stopper;
  readonly saves: Map<string, string>;
  readonly intercept?: Interceptor;
  storeSaves(): Promise<void>;
  mayLaunch(): boolean;
}

export interface Machinery {
  readonly code: DriverCode;
  readonly engine: DriverEngine;
  readonly replay: Replay;
  readonly rounds: Rounds;
  readonly ledger: Ledger;
  readonly dispatcher: Dispatcher;
}

/** Puts together the parts that run a job. */
export function assemble(ground: Groundwork): Machinery {
  const { store, launcher, paths, request, code, journal, replay, stopper } = ground;
  const ledger = new Ledger(journal);
  const losses = new Losses(ledger, store);
  const stages = new Stages(ledger, new Caches(ledger, store), launcher.slots, request.tuning);
  const describer = new Describer(store, journal, {
    runId: paths.runId,
    seed: request.seed,
    codeHash: request.codeHash,
    codeUri: paths.code(request.codeHash),
    blobFolder: paths.blobs,
    scratchFolder: paths.scratch,
    timeZone: ground.timeZone,
    spillAfter: request.tuning.spillAfter,
  });
  const dispatcher = new Dispatcher(ground);
  const scheduler = new Scheduler({ ...ground, ledger, losses, describer, dispatcher });
  const rounds = new Rounds({
    stages,
    scheduler,
    losses,
    journal,
    stopper,
    results: new ResultReader(store, code.classes),
  });
  return { code, engine: new DriverEngine({ ...ground, rounds }), replay, rounds, ledger, dispatcher };
}

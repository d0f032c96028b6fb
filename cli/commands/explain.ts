import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { recordRun } from "../../client/run-job.ts";
import { withTarget } from "../../client/targets/open-target.ts";
import type { TargetOptions } from "../../client/targets/target.ts";
import { RunError } from "../../common/errors.ts";
import { AWS_PARALLELISM } from "../../driver/driver-event.ts";
import type { Interceptor } from "../../driver/job/engine.ts";
import { deferred, ignore } from "../../driver/promises.ts";
import { captureOrigin, labelOf } from "../../rdd/node.ts";
import { planStages } from "../../rdd/stages.ts";
import { hostJob } from "../host-job.ts";
import { type ArgumentOptions, jobArguments } from "../job-arguments.ts";
import { JobFailure } from "../job-failure.ts";
import { type ActionPlan, planAsMermaid, planAsText } from "../terminal/plan-text.ts";
import { print, tell } from "../terminal/streams.ts";

/** Actions that start no task. */
const QUESTIONS = new Set(["getNumPartitions", "toDebugString", "explain"]);

interface Options extends ArgumentOptions, Pick<TargetOptions, "on" | "workers"> {
  readonly format: "text" | "mermaid";
}

/** Gives the plan of the first action, and holds it up for good. The next gets a turn only if that one fails. */
function planFirstAction(found: (plan: ActionPlan) => void): Interceptor {
  let turn = Promise.resolve();
  return (operator, rdd, action) => {
    if (QUESTIONS.has(operator)) return undefined;
    const label = labelOf({ operator, engine: rdd.node.engine, origin: captureOrigin() });
    const held = turn.then(async () => {
      await action.measure(rdd);
      found({ action: label, ...planStages(rdd) });
      return deferred<never>().promise;
    });
    turn = held.catch(ignore);
    return held;
  };
}

export async function explain(file: string, options: Options): Promise<void> {
  const args = jobArguments(options);
  const home = mkdtempSync(join(tmpdir(), "mayfly-explain-"));
  process.once("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  // Planning is always done here. The backend only decides how many partitions keep it busy.
  const workers = options.workers ?? (options.on === "aws" ? AWS_PARALLELISM : undefined);
  const outcome = await withTarget({ home, workers }, async (target) => {
    const { paths } = await recordRun(target, file, args, {});
    const planned = deferred<ActionPlan>();
    const stopper = hostJob(tell);
    process.once("SIGINT", () => stopper.cancel());
    return Promise.race([planned.promise, target.run(paths, { stopper, intercept: planFirstAction(planned.resolve) })]);
  });
  if ("action" in outcome) return print(options.format === "mermaid" ? planAsMermaid(outcome) : planAsText(outcome));
  throw outcome.error
    ? new JobFailure(outcome.error)
    : new RunError("The job ended without an action, such as collect, so it has no stages.");
}

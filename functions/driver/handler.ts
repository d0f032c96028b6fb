// The driver function: one invocation works on one run, until that ends or the invocation's time is nearly up.
import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { ProcessState } from "../../closure/process-state.ts";
import { MAX_INLINE_PAYLOAD_BYTES } from "../../common/aws-limits.ts";
import { readDeployment } from "../../common/deployment.ts";
import { reviveError } from "../../common/error-data.ts";
import { VERSION } from "../../common/version.ts";
import type { Backend } from "../../driver/backend.ts";
import { systemClock as clock } from "../../driver/clock.ts";
import {
  AWS_PARALLELISM,
  type DriverReply,
  type JobEvent,
  type RunEvent,
  type VersionEvent,
} from "../../driver/driver-event.ts";
import { LambdaLauncher } from "../../driver/launchers/lambda.ts";
import type { Watcher } from "../../driver/report/report.ts";
import { drive, type DriveOptions } from "../../driver/run/drive.ts";
import { currentTimeZone } from "../../driver/run/environment.ts";
import { RunPaths } from "../../driver/run/paths.ts";
import { createRun, readRequest } from "../../driver/run/request.ts";
import { readResult } from "../../driver/run/result.ts";
import { resultAsJson } from "../../driver/run/result-json.ts";
import { markAnnounced } from "../../driver/run/runs.ts";
import type { StoredStatus } from "../../driver/run/status.ts";
import { clientConfig } from "../../io/stores/aws-client.ts";
import { createStore } from "../../io/stores/create-store.ts";
import { announce } from "./announce.ts";
import { checkEvent, deployedBundle } from "./event.ts";
import { hostJob } from "./host-job.ts";
import { logEvent } from "./log.ts";

interface LambdaContext {
  readonly awsRequestId: string;
  readonly functionName: string;
  readonly memoryLimitInMB: string;
  getRemainingTimeInMillis(): number;
}

const untouched = new ProcessState();
const deployment = readDeployment();
const store = createStore({ localPaths: false });
const home = { store, clock, root: `s3://${deployment.workBucket}` };
const lambda = new LambdaClient({ ...clientConfig({ maxSockets: 1 }), maxAttempts: 6 });

export async function handler(
  rawEvent: unknown,
  context: LambdaContext,
): Promise<DriverReply | VersionEvent | undefined> {
  const deadline = clock.now() + context.getRemainingTimeInMillis();
  untouched.restore();
  const event = await checkEvent(rawEvent);
  if (!("job" in event || "code" in event)) return { version: VERSION };
  const paths = new RunPaths(home.root, event.runId ?? context.awsRequestId);
  const { runId } = paths;
  const start = "job" in event ? await record(event, paths) : { codeHash: event.code, resumeAfter: event.resumeAfter };
  const backend: Backend = {
    ...home,
    name: "aws",
    launcher: new LambdaLauncher(deployment, store, clock),
    meter: { architecture: deployment.architecture, driverMemoryMb: Number(context.memoryLimitInMB) },
    deadline,
    setTimeZone: (timeZone) => (process.env.TZ = timeZone),
  };
  logEvent(runId, "driver started");
  const watcher: Watcher = { log: ({ source, text }) => logEvent(runId, text.trimEnd(), { source }) };
  const options = { ...start, maxCost: event.maxCost, watcher };
  const { status, needsSuccessor } = await hostJob((hosting) => drive(backend, paths, { ...options, ...hosting }));
  logEvent(runId, "driver stopped", { state: status.state, summary: status.summary });
  if (needsSuccessor) await handOver(paths, context.functionName);
  if (status.state === "running") return { runId, status: "running" };
  // If this fails or is cut short, Lambda's retry finds the run ended and the event still to be sent.
  if (!status.isAnnounced) await announce(status).then(() => markAnnounced(store, paths));
  // Nobody waits for the reply to Mayfly's own events, and an error would only make Lambda send them again.
  return "job" in event ? replyFor(status, paths) : undefined;
}

/** Only a higher ceiling takes up a paused run, so that Lambda's retries of one event do not. */
async function record(event: JobEvent, paths: RunPaths): Promise<DriveOptions> {
  const { job, args = {}, maxCost, optimize } = event;
  const bundle = await deployedBundle(event);
  const environment = { timeZone: currentTimeZone() };
  const run = { job, args, maxCost, optimize, environment, bundle, isDeployed: true, parallelism: AWS_PARALLELISM };
  const status = await createRun(home, paths, run);
  return maxCost !== undefined && maxCost > status.maxCost ? { resumeAfter: status.drivers } : {};
}

async function handOver(paths: RunPaths, FunctionName: string): Promise<void> {
  const event: RunEvent = { version: VERSION, runId: paths.runId, code: (await readRequest(home, paths)).codeHash };
  await lambda.send(new InvokeCommand({ FunctionName, InvocationType: "Event", Payload: JSON.stringify(event) }));
}

async function replyFor({ runId, error, summary }: StoredStatus, paths: RunPaths): Promise<DriverReply> {
  if (error) throw reviveError({ ...error, message: `${error.message}\n  in run ${runId}` });
  const json = Buffer.from(resultAsJson(await readResult(store, paths)));
  if (json.length <= MAX_INLINE_PAYLOAD_BYTES)
    return { runId, status: "succeeded", result: JSON.parse(json.toString()), summary };
  const resultUri = `${paths.result}.json`;
  await store.put(resultUri, json);
  return { runId, status: "succeeded", resultUri, summary };
}

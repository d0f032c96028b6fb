import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { RunError, UsageError } from "../../common/errors.ts";
import { VERSION } from "../../common/version.ts";
import { systemClock } from "../../driver/clock.ts";
import { AWS_PARALLELISM, type RunEvent, type VersionEvent } from "../../driver/driver-event.ts";
import { currentTimeZone } from "../../driver/run/environment.ts";
import type { RunPaths } from "../../driver/run/paths.ts";
import { readRequest } from "../../driver/run/request.ts";
import { cancelRun } from "../../driver/run/runs.ts";
import type { StoredStatus } from "../../driver/run/status.ts";
import { clientConfig } from "../../io/stores/aws-client.ts";
import { createStore } from "../../io/stores/create-store.ts";
import { follow } from "./follow.ts";
import { findStack, type StackOutputs } from "./stack.ts";
import type { Start, Target } from "./target.ts";

const MAX_REVIVALS = 4;

/** Runs the driver and its tasks on a deployed stack. */
export class AwsTarget implements Target {
  readonly store = createStore({ localPaths: false });
  readonly clock = systemClock;
  readonly parallelism = AWS_PARALLELISM;
  readonly environment = { timeZone: currentTimeZone() };
  readonly root: string;
  private readonly driverFunction: string;
  private readonly lambda = new LambdaClient({ ...clientConfig(), maxAttempts: 6 });

  private constructor({ driverFunction, workBucket }: StackOutputs) {
    this.root = `s3://${workBucket}`;
    this.driverFunction = driverFunction;
  }

  static async open(stack: string): Promise<AwsTarget> {
    return new AwsTarget(await findStack(stack));
  }

  /** A run is started asynchronously, which gives no answer, so this asks first whether the driver can take it. */
  async prepare(): Promise<void> {
    const event: VersionEvent = { version: VERSION };
    const reply = await this.lambda.send(
      new InvokeCommand({ FunctionName: this.driverFunction, Payload: JSON.stringify(event) }),
    );
    if (reply.FunctionError) throw new UsageError(JSON.parse(reply.Payload!.transformToString()).errorMessage);
  }

  async run(paths: RunPaths, start: Start): Promise<StoredStatus> {
    await this.detach(paths, start);
    let revivals = 0;
    // Lambda retries a driver that dies, but only after a minute, and only twice.
    return follow(this, paths, start, async () => {
      if (++revivals <= MAX_REVIVALS) return this.detach(paths, start).then(() => undefined);
      throw new RunError(
        `The driver keeps dying or cannot start. Look in the log of ${this.driverFunction}; it may need more memory. ` +
          `To go on: mayfly resume ${paths.runId} --on aws`,
      );
    });
  }

  async detach(paths: RunPaths, { resumeAfter, maxCost }: Start): Promise<void> {
    const { codeHash } = await readRequest(this, paths);
    await this.send({ version: VERSION, runId: paths.runId, code: codeHash, resumeAfter, maxCost });
  }

  cancel(paths: RunPaths): Promise<StoredStatus> {
    // A run that had no driver has still to be announced, which is all that a driver does with an ended run.
    return cancelRun(this, paths, () => this.send({ version: VERSION, runId: paths.runId, code: "" }));
  }

  async close(): Promise<void> {
    this.lambda.destroy();
  }

  private async send(event: RunEvent): Promise<void> {
    const Payload = JSON.stringify(event);
    await this.lambda.send(new InvokeCommand({ FunctionName: this.driverFunction, InvocationType: "Event", Payload }));
  }
}

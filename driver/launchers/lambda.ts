import { InvokeCommand, type InvokeCommandOutput, LambdaClient } from "@aws-sdk/client-lambda";
import pLimit from "p-limit";
import { blobOf } from "../../closure/blob.ts";
import { decodeValue, encodeValue } from "../../codec/codec.ts";
import { MAX_INLINE_PAYLOAD_BYTES, MAX_INVOCATIONS_IN_FLIGHT } from "../../common/aws-limits.ts";
import type { Deployment } from "../../common/deployment.ts";
import { errorData } from "../../common/error-data.ts";
import { AccessDeniedError, messageOf } from "../../common/errors.ts";
import { VERSION } from "../../common/version.ts";
import { clientConfig } from "../../io/stores/aws-client.ts";
import { type ObjectStore, ThrottledError } from "../../io/stores/object-store.ts";
import { joinUri } from "../../io/stores/uri.ts";
import type { TaskDescription } from "../../plan/task/description.ts";
import { outcomeUri, type TaskEvent, type TaskReply, toBase64 } from "../../plan/task/invocation.ts";
import type { TaskOutcome } from "../../plan/task/outcome.ts";
import type { Clock } from "../clock.ts";
import type { Launch, Launcher } from "../launcher.ts";
import { deferred, never } from "../promises.ts";

/** For a cold start and the network, on top of the function's own timeout. */
const GRACE_MS = 20_000;
const FIRST_POLL_MS = 200;
const MAX_POLL_MS = 4000;
/** Adopted attempts look for their outcomes through the store's sockets, which the journal needs too. */
const LOOKS_AT_ONCE = 16;

/** Runs each attempt as one synchronous invocation of the task function. */
export class LambdaLauncher implements Launcher {
  readonly slots = MAX_INVOCATIONS_IN_FLIGHT;
  readonly memoryMb: number;
  readonly timeoutMs: number;
  private readonly functionName: string;
  private readonly store: ObjectStore;
  private readonly clock: Clock;
  private readonly client: LambdaClient;
  private readonly limit = pLimit(LOOKS_AT_ONCE);
  private isClosed = false;

  constructor(deployment: Deployment, store: ObjectStore, clock: Clock) {
    this.functionName = deployment.taskFunction!;
    this.memoryMb = deployment.taskMemoryMb;
    this.timeoutMs = deployment.taskTimeoutSeconds * 1000 + GRACE_MS;
    this.store = store;
    this.clock = clock;
    const { requestHandler } = clientConfig({ maxSockets: this.slots });
    // The scheduler counts attempts and answers throttling, so the SDK must not repeat an invocation by itself.
    this.client = new LambdaClient({
      maxAttempts: 1,
      requestHandler: { ...requestHandler, socketTimeout: this.timeoutMs },
    });
  }

  launch(description: TaskDescription): Launch {
    // An invocation cannot be stopped. Its reply is still worth having, for its cost and its uploads.
    return {
      outcome: this.unlessClosed(this.invoke(description).catch((error) => this.withoutReply(description, error))),
      stop() {},
    };
  }

  adopt(description: TaskDescription): Launch {
    const stopped = deferred<TaskOutcome>();
    let isStopped = false;
    const poll = async (): Promise<TaskOutcome> => {
      for (let delay = FIRST_POLL_MS; !isStopped && !this.isClosed; delay = Math.min(1.5 * delay, MAX_POLL_MS)) {
        const outcome = await this.storedOutcome(description);
        if (outcome) return outcome;
        await this.clock.sleep(delay);
      }
      return stopped.promise;
    };
    const stop = (): void => {
      isStopped = true;
      stopped.resolve({ kind: "crashed", cause: "other", message: "It left no outcome." });
    };
    return { outcome: this.unlessClosed(Promise.race([poll(), stopped.promise])), stop };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.client.destroy();
  }

  /** Closing breaks the connections of attempts that go on running, which is no failure of theirs. */
  private async unlessClosed(outcome: Promise<TaskOutcome>): Promise<TaskOutcome> {
    await outcome;
    return this.isClosed ? never() : outcome;
  }

  private async invoke(description: TaskDescription): Promise<TaskOutcome> {
    const Payload = JSON.stringify(await this.eventFor(description));
    const response = await this.client.send(new InvokeCommand({ FunctionName: this.functionName, Payload }));
    if (response.FunctionError) return crashOf(response);
    const { outcome } = JSON.parse(response.Payload!.transformToString()) as TaskReply;
    return decodeValue(
      outcome ? Buffer.from(outcome, "base64") : await this.store.get(outcomeUri(description)),
    ) as TaskOutcome;
  }

  private async eventFor(description: TaskDescription): Promise<TaskEvent> {
    const bytes = encodeValue(description);
    if (bytes.length <= MAX_INLINE_PAYLOAD_BYTES) return { version: VERSION, description: toBase64(bytes) };
    const { hash } = blobOf(bytes);
    const uri = joinUri(description.run.blobFolder, hash);
    await this.store.put(uri, bytes);
    return { version: VERSION, uri, hash };
  }

  private async withoutReply(description: TaskDescription, error: unknown): Promise<TaskOutcome> {
    const status = (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
    const message = messageOf(error);
    if (
      status === 429 ||
      error instanceof ThrottledError ||
      /^(EC2Throttled|ResourceConflict|ResourceNotReady)/.test((error as Error).name)
    )
      return {
        kind: "throttled",
        message: `Lambda said: ${message}. Check the account's and the function's concurrency.`,
      };
    if (status === 403 || status === 404) {
      const refusal = new AccessDeniedError(
        `The driver needs lambda:InvokeFunction on ${this.functionName}: ${message}`,
      );
      return { kind: "failed", error: errorData(refusal), retryable: false };
    }
    const stored = this.isClosed ? undefined : await this.storedOutcome(description);
    return stored ?? { kind: "crashed", cause: "other", message: `Its invocation failed: ${message}` };
  }

  private storedOutcome(description: TaskDescription): Promise<TaskOutcome | undefined> {
    return this.limit(async () => decodeValue(await this.store.get(outcomeUri(description))) as TaskOutcome).catch(
      () => undefined,
    );
  }
}

function crashOf(response: InvokeCommandOutput): TaskOutcome {
  const message = (response.Payload?.transformToString() ?? "").slice(0, 400);
  // Lambda kills a function that passes its memory, and V8 aborts one whose heap is full.
  const isMemory = /OutOfMemory|signal: (killed|aborted)/i.test(message);
  const cause = /Sandbox\.Timedout|timed out/i.test(message) ? "timeout" : isMemory ? "memory" : "other";
  return { kind: "crashed", cause, message: `Lambda said: ${message}` };
}

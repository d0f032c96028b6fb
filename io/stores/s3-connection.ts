import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { S3Client } from "@aws-sdk/client-s3";
import { clientConfig } from "./aws-client.ts";
import type { LargeBody, RequestCounts } from "./object-store.ts";
import { type Access, explain, isTransient, regionNamedBy } from "./s3-errors.ts";
import { MAX_ATTEMPTS, RepeatPolicy, retryDelay, type S3Timing } from "./s3-policies.ts";
import { parseS3 } from "./uri.ts";

type Sdk = typeof import("./s3-sdk.ts");

export interface Attempt {
  readonly sdk: Sdk;
  readonly client: S3Client;
  readonly target: { readonly Bucket: string; readonly Key: string };
}

const BILLED_AS = { read: "reads", list: "writes", write: "writes", delete: undefined } as const;
const FALLBACK_REGION = "us-east-1";

/**
 * Sends requests to each bucket's own region, and retries and counts them. The SDK's retries are off, as they leave
 * out streamed bodies and 409s, and so are its redirects, which it follows anew for each request.
 */
export class S3Connection {
  readonly requests: RequestCounts = { reads: 0, writes: 0 };
  readonly timing: S3Timing;
  readonly repeats: RepeatPolicy;
  #sdk: Promise<Sdk> | undefined;
  readonly #regionsByBucket = new Map<string, string>();
  readonly #clientsByRegion = new Map<string | undefined, Promise<S3Client>>();

  constructor(timing: S3Timing) {
    this.timing = timing;
    this.repeats = new RepeatPolicy(timing.slowFirstByteMs);
  }

  async send<T>(access: Access, uri: string, request: (attempt: Attempt) => Promise<T>): Promise<T> {
    const sdk = await (this.#sdk ??= import("./s3-sdk.ts"));
    const { bucket, key } = parseS3(uri);
    for (let attempts = 1; ; attempts++) {
      const region = this.#regionsByBucket.get(bucket);
      if (!this.#clientsByRegion.has(region)) this.#clientsByRegion.set(region, connect(sdk, region));
      const client = await this.#clientsByRegion.get(region)!;
      if (BILLED_AS[access]) this.requests[BILLED_AS[access]]++;
      try {
        return await request({ sdk, client, target: { Bucket: bucket, Key: key } });
      } catch (error) {
        if (error instanceof BodyError) throw error.cause;
        const rightRegion = regionNamedBy(error) ?? region;
        if (rightRegion !== region && attempts < MAX_ATTEMPTS) this.#regionsByBucket.set(bucket, rightRegion!);
        else if (isTransient(error) && attempts < MAX_ATTEMPTS) await this.pause(attempts);
        else throw explain(error, access, uri);
      }
    }
  }

  pause(failures: number): Promise<void> {
    return sleep(retryDelay(failures, this.timing, Math.random()));
  }
}

async function connect(sdk: Sdk, region: string | undefined): Promise<S3Client> {
  const client = new sdk.S3Client({
    ...clientConfig(),
    region,
    maxAttempts: 1,
    // Checksums cost CPU, and some stores refuse them. Waiting for "100 Continue" costs a new connection.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    // Without one, the SDK tells the console of each streamed upload that it will not retry.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
  });
  if (!(await client.config.region().catch(() => undefined))) return connect(sdk, FALLBACK_REGION);
  // The SDK sees for itself that an IP address has no subdomains, but not that a name like localhost has none.
  const endpoint = await client.config.serviceConfiguredEndpoint?.();
  if (endpoint && !new URL(endpoint).hostname.includes(".")) client.config.forcePathStyle = true;
  return client;
}

/** The fault lies with the body's source, not with S3. */
class BodyError extends Error {}

/** Makes one attempt at an upload, which ends as soon as the source of its body fails. */
export async function upload<T>(
  body: Uint8Array | LargeBody,
  send: (
    content: { Body: Uint8Array | Readable; ContentLength: number },
    options: { abortSignal?: AbortSignal },
  ) => Promise<T>,
): Promise<T> {
  if (body instanceof Uint8Array) return send({ Body: body, ContentLength: body.length }, {});
  const request = new AbortController();
  const stream = Readable.from(exactly(body), { objectMode: false }).on("error", (error) => request.abort(error));
  try {
    return await send({ Body: stream, ContentLength: body.length }, { abortSignal: request.signal });
  } catch (error) {
    throw request.signal.aborted ? new BodyError("", { cause: request.signal.reason }) : error;
  } finally {
    // S3 can refuse an upload before it has all been sent, which would leave the socket waiting.
    if (!stream.readableEnded) request.abort();
    stream.destroy();
  }
}

/** Holds back the last chunk until the length is known to be right, so that S3 never takes a body that is not. */
async function* exactly(body: LargeBody): AsyncGenerator<Uint8Array> {
  let length = 0;
  let last: Uint8Array | undefined;
  for await (const chunk of body.chunks()) {
    length += chunk.length;
    if (length < body.length) yield chunk;
    else if (chunk.length > 0) last = chunk;
  }
  if (length !== body.length) throw new Error(`A body had ${length} bytes, not ${body.length}.`);
  if (last) yield last;
}
